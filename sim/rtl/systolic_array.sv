// A ROWS x COLS array of int8 PEs that runs `groups` products of [m, k] by [k, n] on its own.
// docs/rtl.md describes the ports.
//
//                  top skew
//                  v   v   v
//   left skew  >  PE  PE  PE      sequencer: asks for operands, starts folds
//              >  PE  PE  PE
//                  v   v   v
//                 accumulators    result_namer: says which output each value is
module systolic_array #(
    parameter int ROWS = 4,
    parameter int COLS = 4,
    parameter logic [15:0] DATAFLOW = "ws",  // "ws", "os" or "is"
    parameter bit OVERLAP = 0,
    parameter int ACCUMULATOR_DEPTH = 16,  // at least m in ws and n in is, when k > ROWS
    localparam int INPUT_LANES = DATAFLOW == "is" ? COLS : ROWS,
    localparam int WEIGHT_LANES = DATAFLOW == "is" ? ROWS : COLS
) (
    input logic clk,
    input logic rst,
    input logic start,  // for one cycle, while not busy; the sizes then stay until `busy` falls
    input logic [31:0] groups,
    input logic [31:0] m,
    input logic [31:0] n,
    input logic [31:0] k,
    output logic busy,
    output logic streaming,  // a value enters PE(0,0)

    // A request is answered in the same cycle. Its lanes run along k in ws, and along m otherwise.
    output logic [31:0] input_lanes,
    output logic [31:0] input_group,
    output logic [31:0] input_m,
    output logic [31:0] input_k,
    input logic [8*INPUT_LANES-1:0] inputs,

    // Lanes run along k in is, and along n otherwise.
    output logic [31:0] weight_lanes,
    output logic [31:0] weight_group,
    output logic [31:0] weight_n,
    output logic [31:0] weight_k,
    input logic [8*WEIGHT_LANES-1:0] weights,

    // Registers, one lane for each column: what left it in the cycle that has just ended.
    output logic [COLS-1:0] result_valid,
    output logic [COLS-1:0] result_final,  // no fold along K follows
    output logic [32*COLS-1:0] result_group,
    output logic [32*COLS-1:0] result_m,
    output logic [32*COLS-1:0] result_n,
    output logic [32*COLS-1:0] result_value  // with the earlier folds along K added
);
  localparam bit PRELOADS = DATAFLOW != "os";
  localparam bit INPUTS_ON_TOP = DATAFLOW == "is";

  logic [31:0] on_rows, on_cols, steps;
  assign on_rows = PRELOADS ? k : m;
  assign on_cols = INPUTS_ON_TOP ? m : n;
  assign steps = !PRELOADS ? k : INPUTS_ON_TOP ? n : m;

  logic first_step, last_step, fold_drained;
  logic [31:0] step, left_group, left_first_row, left_lanes;
  logic [31:0] top_group, top_k, top_first_col, top_lanes;
  /* verilator lint_off UNUSEDSIGNAL */
  logic shifting;  // os loads nothing
  logic [31:0] shift_step;
  /* verilator lint_on UNUSEDSIGNAL */

  sequencer #(
      .ROWS(ROWS),
      .COLS(COLS),
      .PRELOADS(PRELOADS),
      .OVERLAP(OVERLAP)
  ) control (
      .*
  );

  logic [8*ROWS-1:0] left_operands, left_edge;
  logic [8*COLS-1:0] top_operands, top_edge;

  if (INPUTS_ON_TOP) begin : weights_from_the_left
    assign {weight_lanes, weight_group} = {left_lanes, left_group};
    assign {weight_n, weight_k} = {step, left_first_row};
    assign {input_lanes, input_group} = {top_lanes, top_group};
    assign {input_m, input_k} = {top_first_col, top_k};
    assign {left_operands, top_operands} = {weights, inputs};
  end else begin : inputs_from_the_left
    assign {input_lanes, input_group} = {left_lanes, left_group};
    assign {input_m, input_k} = PRELOADS ? {step, left_first_row} : {left_first_row, step};
    assign {weight_lanes, weight_group} = {top_lanes, top_group};
    assign {weight_n, weight_k} = {top_first_col, top_k};
    assign {left_operands, top_operands} = {inputs, weights};
  end

  skew #(ROWS) left_skew (
      .clk,
      .used_lanes(left_lanes),
      .operands(left_operands),
      .skewed(left_edge)
  );
  skew #(COLS) top_skew (
      .clk,
      .used_lanes(top_lanes),
      .operands(top_operands),
      .skewed(top_edge)
  );

  // PE(r, c) sees what entered PE(0,0) r + c cycles ago, so one mark serves each anti-diagonal.
  localparam int DIAGONALS = ROWS + COLS - 1;
  /* verilator lint_off UNUSEDSIGNAL */
  logic [DIAGONALS:0] valid, first, last;  // the top bit has left the array
  /* verilator lint_on UNUSEDSIGNAL */
  logic [DIAGONALS-1:0] was_valid, was_first, was_last;
  assign valid = {was_valid, streaming};
  assign first = {was_first, first_step};
  assign last = {was_last, last_step};
  always_ff @(posedge clk) begin
    was_valid <= rst ? '0 : valid[DIAGONALS-1:0];
    was_first <= rst ? '0 : first[DIAGONALS-1:0];
    was_last <= rst ? '0 : last[DIAGONALS-1:0];
  end

  for (genvar c = 0; c < COLS; c++) begin : column
    logic [8*ROWS-1:0] left;
    logic [31:0] bottom, total, group, index, place;
    logic leaves, useful, closes_sum, last_fold;
    /* verilator lint_off UNUSEDSIGNAL */
    logic opens_sum;  // os has no accumulators
    logic fold_ends;  // only the first and the last column's are needed
    /* verilator lint_on UNUSEDSIGNAL */

    if (c == 0) begin : from_the_edge
      assign left = left_edge;
      result_namer #(
          .ROWS(ROWS),
          .COLS(COLS),
          .PRELOADS(PRELOADS)
      ) namer (
          .first_col(place),
          .*
      );
    end else begin : from_the_neighbour
      always_ff @(posedge clk) begin
        left <= column[c-1].left;
        group <= column[c-1].group;
        index <= column[c-1].index;
        place <= column[c-1].place + 1;
        useful <= column[c-1].useful;
        opens_sum <= column[c-1].opens_sum;
        closes_sum <= column[c-1].closes_sum;
        last_fold <= column[c-1].last_fold;
      end
    end

    if (PRELOADS) begin : preloaded
      localparam int ADDRESS_BITS = ACCUMULATOR_DEPTH > 1 ? $clog2(ACCUMULATOR_DEPTH) : 1;
      logic loading;
      logic [31:0] load_step;
      if (c == 0) begin : from_the_edge
        assign {loading, load_step} = {shifting, shift_step};
      end else begin : from_the_neighbour
        always_ff @(posedge clk) begin
          loading <= !rst && column[c-1].preloaded.loading;
          load_step <= column[c-1].preloaded.load_step;
        end
      end
      preloaded_column #(ROWS, OVERLAP) pes (
          .first(first[c+:ROWS]),
          .top(top_edge[8*c+:8]),
          .*
      );
      accumulator #(ACCUMULATOR_DEPTH) partial_sums (
          .valid(leaves && !closes_sum),
          .address(index[ADDRESS_BITS-1:0]),
          .share(bottom),
          .*
      );
      assign leaves = valid[c+ROWS-1];
      assign fold_ends = last[c+ROWS-1];
    end else begin : summing
      summing_column #(ROWS, OVERLAP) pes (
          .valid(valid[c+:ROWS]),
          .first(first[c+:ROWS]),
          .last(last[c+:ROWS]),
          .top(top_edge[8*c+:8]),
          .draining(leaves),
          .drain_ends(fold_ends),
          .*
      );
      assign total = bottom;
    end

    always_ff @(posedge clk) begin
      result_valid[c] <= !rst && leaves && useful && place < on_cols;
      result_final[c] <= closes_sum;
      result_group[32*c+:32] <= group;
      result_m[32*c+:32] <= INPUTS_ON_TOP ? place : index;
      result_n[32*c+:32] <= INPUTS_ON_TOP ? index : place;
      result_value[32*c+:32] <= total;
    end
  end

  assign fold_drained = column[COLS-1].fold_ends;
  always_ff @(posedge clk) begin
    busy <= !rst && (start || (busy && !(fold_drained && column[COLS-1].last_fold)));
  end
endmodule
