// One column of PEs for ws and is: each holds an operand, and partial sums move down.
// The PEs are a loop and not instances, so that a simulator's build doesn't grow with their number.
// Shifts are written bottom row first: in a loop that it doesn't unroll, Verilator 5.006 can
// apply a non-blocking assignment at once.
module preloaded_column #(
    parameter int ROWS = 4,
    parameter bit OVERLAP = 0
) (
    input logic clk,
    input logic [8*ROWS-1:0] left,
    /* verilator lint_off UNUSEDSIGNAL */
    input logic [ROWS-1:0] first,  // the fold's first value is in this PE; only overlap needs it
    /* verilator lint_on UNUSEDSIGNAL */
    input logic loading,
    input logic [31:0] load_step,
    input logic [7:0] top,
    output logic [31:0] bottom
);
  logic [8*ROWS-1:0] loaded, factors;
  logic [32*ROWS-1:0] sums, new_sums;

  // A row joins the shift only when the new tile reaches it, so the tile follows the wavefront
  // down and overwrites nothing that is still needed.
  always_ff @(posedge clk) begin
    if (loading) begin
      for (int unsigned r = ROWS - 1; r > 0; r--) begin
        if (r <= load_step) loaded[8*r+:8] <= loaded[8*(r-1)+:8];
      end
      loaded[7:0] <= top;
    end
  end

  if (OVERLAP) begin : second_register
    logic [8*ROWS-1:0] held;
    always_comb begin
      for (int unsigned r = 0; r < ROWS; r++) factors[8*r+:8] = first[r] ? loaded[8*r+:8] : held[8*r+:8];
    end
    always_ff @(posedge clk) held <= factors;
  end else begin : one_register
    assign factors = loaded;
  end

  logic [32*ROWS-1:0] from_above;
  assign from_above = sums << 32;
  always_comb begin
    for (int unsigned r = 0; r < ROWS; r++) begin
      new_sums[32*r+:32] = $signed(from_above[32*r+:32]) +
          $signed(left[8*r+:8]) * $signed(factors[8*r+:8]);
    end
  end
  always_ff @(posedge clk) sums <= new_sums;
  assign bottom = new_sums[32*(ROWS-1)+:32];
endmodule
