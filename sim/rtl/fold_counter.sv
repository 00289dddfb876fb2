// Walks a layer's folds in order. Groups are outermost. With K on the rows (ws, is) the row folds
// are innermost, so that an accumulator finishes one sum before it starts the next.
module fold_counter #(
    parameter int ROWS = 4,
    parameter int COLS = 4,
    parameter bit ROWS_INNERMOST = 1
) (
    input logic clk,
    input logic rst,
    input logic advance,  // after the last fold comes the first again
    input logic [31:0] groups,
    input logic [31:0] on_rows,
    input logic [31:0] on_cols,
    output logic [31:0] group,
    output logic [31:0] first_row,  // where the fold starts along `on_rows`
    output logic [31:0] first_col,
    output logic last_fold
);
  logic rows_wrap, cols_wrap;
  assign rows_wrap = first_row + ROWS >= on_rows;
  assign cols_wrap = first_col + COLS >= on_cols;
  assign last_fold = rows_wrap && cols_wrap && group + 1 == groups;

  always_ff @(posedge clk) begin
    if (rst) begin
      group <= 0;
      first_row <= 0;
      first_col <= 0;
    end else if (advance) begin
      if (ROWS_INNERMOST || cols_wrap) first_row <= rows_wrap ? 0 : first_row + ROWS;
      if (!ROWS_INNERMOST || rows_wrap) first_col <= cols_wrap ? 0 : first_col + COLS;
      if (rows_wrap && cols_wrap) group <= last_fold ? 0 : group + 1;
    end
  end
endmodule
