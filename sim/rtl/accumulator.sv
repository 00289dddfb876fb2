// The partial sums under one column, one for each step of a fold. It adds up the folds along K.
module accumulator #(
    parameter int DEPTH = 16,
    localparam int ADDRESS_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
    input logic clk,
    input logic valid,
    input logic opens_sum,
    input logic [ADDRESS_BITS-1:0] address,
    input logic [31:0] share,
    output logic [31:0] total
);
  logic [31:0] sums[DEPTH];

  assign total = opens_sum ? share : sums[address] + share;
  always_ff @(posedge clk) if (valid) sums[address] <= total;
endmodule
