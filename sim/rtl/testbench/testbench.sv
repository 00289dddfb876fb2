// Up to six arrays of one size, each on a clock of its own, so that one build serves them all.
// The bench answers their requests and records what comes out. It decides nothing.
module testbench #(
    parameter int ROWS = 4,
    parameter int COLS = 4,
    parameter int ACCUMULATOR_DEPTH = 16,
    parameter logic [5:0] DESIGNS = '1  // ws, os and is, then the same with overlap
) (
    input logic [5:0] clocks,
    input logic rst,
    input logic start,
    input logic [31:0] groups,
    input logic [31:0] m,
    input logic [31:0] n,
    input logic [31:0] k,
    output logic [5:0] busy,
    output logic [5:0] streaming
);
  import "DPI-C" function byte read_input(input int group, input int pixel, input int tap);
  import "DPI-C" function byte read_weight(input int group, input int filter, input int tap);
  import "DPI-C" function void record_result(
      input int col, input int group, input int pixel, input int filter, input int value,
      input bit is_final);

  localparam byte JUNK = 8'h5b;  // in the lanes that nobody asked for

  for (genvar d = 0; d < 6; d++) begin : designs
    localparam logic [15:0] DATAFLOW = d % 3 == 0 ? "ws" : d % 3 == 1 ? "os" : "is";
    localparam int INPUT_LANES = DATAFLOW == "is" ? COLS : ROWS;
    localparam int WEIGHT_LANES = DATAFLOW == "is" ? ROWS : COLS;

    if (DESIGNS[d]) begin : built
      logic [31:0] input_lanes, input_group, input_m, input_k;
      logic [31:0] weight_lanes, weight_group, weight_n, weight_k;
      logic [8*INPUT_LANES-1:0] inputs;
      logic [8*WEIGHT_LANES-1:0] weights;
      logic [COLS-1:0] result_valid, result_final;
      logic [32*COLS-1:0] result_group, result_m, result_n, result_value;

      // Logic that hangs on the bench's own ports would be evaluated for idle designs too.
      logic [31:0] held_groups, held_m, held_n, held_k;
      always @(posedge clocks[d]) begin
        if (rst) {held_groups, held_m, held_n, held_k} <= {groups, m, n, k};
      end

      systolic_array #(ROWS, COLS, DATAFLOW, d >= 3, ACCUMULATOR_DEPTH) array (
          .clk(clocks[d]),
          .groups(held_groups),
          .m(held_m),
          .n(held_n),
          .k(held_k),
          .busy(busy[d]),
          .streaming(streaming[d]),
          .*
      );

      always @(negedge clocks[d]) begin
        for (int i = 0; i < INPUT_LANES; i++) begin
          if (i >= input_lanes) inputs[8*i+:8] <= JUNK;
          else if (DATAFLOW == "ws") inputs[8*i+:8] <= read_input(input_group, input_m, input_k + i);
          else inputs[8*i+:8] <= read_input(input_group, input_m + i, input_k);
        end
        for (int i = 0; i < WEIGHT_LANES; i++) begin
          if (i >= weight_lanes) weights[8*i+:8] <= JUNK;
          else if (DATAFLOW == "is")
            weights[8*i+:8] <= read_weight(weight_group, weight_n, weight_k + i);
          else weights[8*i+:8] <= read_weight(weight_group, weight_n + i, weight_k);
        end
        for (int c = 0; c < COLS; c++) begin
          if (result_valid[c])
            record_result(c, result_group[32*c+:32], result_m[32*c+:32], result_n[32*c+:32],
                          result_value[32*c+:32], result_final[c]);
        end
      end
    end else begin : left_out
      assign {busy[d], streaming[d]} = 0;
    end
  end
endmodule
