// Decides when each fold loads and streams, and asks for its operands. It knows no cycle formula:
// a fold starts when the array reports the one before drained or, with overlap, as soon as the
// left edge and the PEs' second registers are both free.
module sequencer #(
    parameter int ROWS = 4,
    parameter int COLS = 4,
    parameter bit PRELOADS = 1,  // an operand is shifted in before the fold: ws and is
    parameter bit OVERLAP = 0
) (
    input logic clk,
    input logic rst,
    input logic start,
    input logic [31:0] groups,
    input logic [31:0] on_rows,
    input logic [31:0] on_cols,
    input logic [31:0] steps,
    input logic fold_drained,  // the last column gives up a fold's last value in this cycle

    output logic streaming,
    output logic first_step,
    output logic last_step,
    output logic [31:0] step,
    output logic [31:0] left_group,
    output logic [31:0] left_first_row,
    output logic [31:0] left_lanes,

    // For ROWS cycles a fold has the columns' shift path. In os that comes later, when it drains,
    // and this only keeps the folds far enough apart.
    output logic shifting,
    output logic [31:0] shift_step,
    output logic [31:0] top_group,
    output logic [31:0] top_k,
    output logic [31:0] top_first_col,
    output logic [31:0] top_lanes
);
  function automatic logic [31:0] at_most(input logic [31:0] value, input logic [31:0] most);
    at_most = value < most ? value : most;
  endfunction

  logic [31:0] next_group, next_first_row, next_first_col, left_first_col;
  logic next_is_last, more_folds, shifted, shift_done, edge_free, stream_starts, shift_starts;

  fold_counter #(
      .ROWS(ROWS),
      .COLS(COLS),
      .ROWS_INNERMOST(PRELOADS)
  ) next_fold (
      .clk,
      .rst,
      .advance(stream_starts),
      .groups,
      .on_rows,
      .on_cols,
      .group(next_group),
      .first_row(next_first_row),
      .first_col(next_first_col),
      .last_fold(next_is_last)
  );

  assign first_step = streaming && step == 0;
  assign last_step = streaming && step + 1 == steps;
  assign edge_free = !streaming || last_step;
  assign shift_done = shifted || (shifting && shift_step == ROWS - 1);

  // Both take effect in the next cycle.
  logic array_free;
  assign array_free = start || (!OVERLAP && more_folds && fold_drained);
  assign stream_starts = (shift_done && edge_free) || (!PRELOADS && array_free);
  assign shift_starts = (OVERLAP && stream_starts && !next_is_last) || (PRELOADS && array_free);

  always_ff @(posedge clk) begin
    streaming <= !rst && (stream_starts || !edge_free);
    shifting <= !rst && (shift_starts || (shifting && !shift_done));
    shifted <= !rst && shift_done && !stream_starts;
    step <= stream_starts ? 0 : step + 1;
    shift_step <= shift_starts ? 0 : shift_step + 1;
    if (stream_starts) begin
      more_folds <= !next_is_last;
      left_group <= next_group;
      left_first_row <= next_first_row;
      left_first_col <= next_first_col;
    end
  end

  // A tile is loaded bottom row first.
  assign top_k = PRELOADS ? next_first_row + (ROWS - 1) - shift_step : step;
  assign top_group = PRELOADS ? next_group : left_group;
  assign top_first_col = PRELOADS ? next_first_col : left_first_col;

  logic top_wanted;
  assign top_wanted = PRELOADS ? shifting && top_k < on_rows : streaming;
  assign top_lanes = top_wanted ? at_most(on_cols - top_first_col, COLS) : 0;
  assign left_lanes = streaming ? at_most(on_rows - left_first_row, ROWS) : 0;
endmodule
