// A click on a heading sorts by its column: up, then down. Cells without a figure stay last.
const collator = new Intl.Collator("en", { numeric: true });

function sortTable(heading) {
  const table = heading.closest("table");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const numeric = heading.classList.contains("number");
  const keyed = Array.from(table.tBodies[0].rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: numeric ? cell.dataset.value : cell.textContent };
  });
  keyed.sort((a, b) => {
    if (a.key === "" || b.key === "") return (a.key === "") - (b.key === "");
    return sign * (numeric ? a.key - b.key : collator.compare(a.key, b.key));
  });
  table.tBodies[0].append(...keyed.map(({ row }) => row));
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortTable(heading));
}
