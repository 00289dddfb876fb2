// A triangle of registers at one edge of the array: lane i arrives i cycles late. The lanes that
// a partly filled fold leaves unused carry zeros.
module skew #(
    parameter int LANES = 4
) (
    /* verilator lint_off UNUSEDSIGNAL */
    input logic clk,  // a single lane has no register
    /* verilator lint_on UNUSEDSIGNAL */
    input logic [31:0] used_lanes,
    input logic [8*LANES-1:0] operands,
    output logic [8*LANES-1:0] skewed
);
  for (genvar i = 0; i < LANES; i++) begin : lane
    logic [8*i+7:0] taps;
    assign taps[7:0] = i < used_lanes ? operands[8*i+:8] : 8'd0;
    if (i > 0) begin : delay
      logic [8*i-1:0] stages;
      always_ff @(posedge clk) stages <= taps[8*i-1:0];
      assign taps[8*i+7:8] = stages;
    end
    assign skewed[8*i+:8] = taps[8*i+:8];
  end
endmodule
