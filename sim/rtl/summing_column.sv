// One column of PEs for os: each keeps a sum, and weights move down. Once the bottom PE has
// finished, the sums shift out, bottom row first.
module summing_column #(
    parameter int ROWS = 4,
    parameter bit OVERLAP = 0
) (
    input logic clk,
    input logic rst,
    input logic [8*ROWS-1:0] left,
    input logic [ROWS-1:0] valid,  // of the value in each PE, like `first` and `last`
    input logic [ROWS-1:0] first,
    input logic [ROWS-1:0] last,
    input logic [7:0] top,
    output logic [31:0] bottom,
    output logic draining,
    output logic drain_ends
);
  logic [8*ROWS-1:0] passed_down, weights;
  logic [32*ROWS-1:0] sums, new_sums;
  logic [31:0] drain_step;

  assign drain_ends = draining && drain_step == ROWS - 1;

  always_comb begin
    weights = passed_down << 8;
    weights[7:0] = top;
    for (int unsigned r = 0; r < ROWS; r++) begin
      new_sums[32*r+:32] = $signed(first[r] ? 32'd0 : sums[32*r+:32]) +
          $signed(left[8*r+:8]) * $signed(weights[8*r+:8]);
    end
  end

  always_ff @(posedge clk) begin
    passed_down <= weights;
    draining <= !rst && (last[ROWS-1] || (draining && !drain_ends));
    drain_step <= last[ROWS-1] ? 0 : drain_step + 1;
    for (int unsigned r = ROWS - 1; r > 0; r--) begin
      if (!OVERLAP && draining) sums[32*r+:32] <= sums[32*(r-1)+:32];
    end
    for (int unsigned r = 0; r < ROWS; r++) if (valid[r]) sums[32*r+:32] <= new_sums[32*r+:32];
  end

  if (OVERLAP) begin : second_register
    // A row drops out of the shift once it is empty, so the next fold can park its sum there.
    logic [32*ROWS-1:0] parked;
    always_ff @(posedge clk) begin
      for (int unsigned r = ROWS - 1; r > 0; r--) begin
        if (draining && r > drain_step) parked[32*r+:32] <= parked[32*(r-1)+:32];
      end
      for (int unsigned r = 0; r < ROWS; r++) if (last[r]) parked[32*r+:32] <= new_sums[32*r+:32];
    end
    assign bottom = parked[32*(ROWS-1)+:32];
  end else begin : one_register
    assign bottom = sums[32*(ROWS-1)+:32];
  end
endmodule
