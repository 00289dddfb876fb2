// Says which output is leaving column 0, by counting the values that the column marks as valid.
// The other columns follow one cycle apart, so each takes the name from its left neighbour.
module result_namer #(
    parameter int ROWS = 4,
    parameter int COLS = 4,
    parameter bit PRELOADS = 1
) (
    input logic clk,
    input logic rst,
    input logic [31:0] groups,
    input logic [31:0] on_rows,
    input logic [31:0] on_cols,
    input logic leaves,
    input logic fold_ends,
    output logic [31:0] group,
    output logic [31:0] index,  // the step in ws and is, the place along `on_rows` in os
    output logic [31:0] first_col,
    output logic useful,  // not from a row that the fold leaves unused
    output logic opens_sum,
    output logic closes_sum,
    output logic last_fold
);
  logic [31:0] first_row, count;

  fold_counter #(
      .ROWS(ROWS),
      .COLS(COLS),
      .ROWS_INNERMOST(PRELOADS)
  ) fold (
      .advance(fold_ends),
      .*
  );

  always_ff @(posedge clk) begin
    if (rst || fold_ends) count <= 0;
    else if (leaves) count <= count + 1;
  end

  assign index = PRELOADS ? count : first_row + (ROWS - 1) - count;
  assign useful = PRELOADS || index < on_rows;
  assign opens_sum = !PRELOADS || first_row == 0;
  assign closes_sum = !PRELOADS || first_row + ROWS >= on_rows;
endmodule
