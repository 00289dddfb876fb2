// The array in one cycle: the skewed operands at its edges, the PEs and the accumulators.
// A large array is seen through a frame, beside a map of the whole.

const FRAME = { rows: 8, cols: 6 };
const PE = { width: 96, height: 46, pitchX: 112, pitchY: 56 };
const QUEUE = { pitchX: 25, pitchY: 20, leftLength: 8, topLength: 4 };
const BANK_SLOTS = 4;

class ArrayView {
  constructor(recording) {
    this.recording = recording;
    this.left = QUEUE.leftLength * QUEUE.pitchX + 52;
    this.top = QUEUE.topLength * QUEUE.pitchY + 26;
    this.moveFrame(0, 0);
  }

  moveFrame(centreRow, centreCol) {
    const span = (centre, size, used) => {
      const first = clamp(Math.round(centre - size / 2), 0, Math.max(0, used - size));
      return range(first, Math.min(used, first + size));
    };
    this.rows = span(centreRow, FRAME.rows, this.recording.drawn_rows);
    this.cols = span(centreCol, FRAME.cols, this.recording.drawn_cols);
    this.bottom = this.y(this.rows.at(-1) + 1);
    this.right = this.x(this.cols.at(-1) + 1);
  }

  x(col) { return this.left + (col - this.cols[0]) * PE.pitchX; }
  y(row) { return this.top + (row - this.rows[0]) * PE.pitchY; }

  // `step` is 1 or -1 when the values should be seen to move there, and 0 for a jump.
  draw(cycle, followed, step, duration) {
    this.moving = [];
    const parts = [...this.wires(), ...this.leftQueues(cycle), ...this.topQueues(cycle)];
    const values = [];
    for (const row of this.rows) {
      for (const col of this.cols) {
        const pe = this.recording.pe(cycle, row, col);
        parts.push(this.box(pe, followed));
        values.push(...this.registers(pe, cycle));
      }
    }
    parts.push(...this.fillMark(cycle), ...values, ...this.banks(cycle));
    const [width, height] = [Math.max(this.right, 480), this.bottom + 46 + BANK_SLOTS * QUEUE.pitchY];
    filled(byId("array"), { width, height, viewBox: `0 0 ${width} ${height}` }, []);
    byId("array").replaceChildren(...parts);
    this.drawMap(cycle);

    if (step === 0 || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    for (const [element, dx, dy] of this.moving) {
      const transform = [`translate(${-step * dx}px, ${-step * dy}px)`, "none"];
      element.animate({ transform }, { duration, easing: "ease-in-out" });
    }
  }

  moved(element, dx, dy) {
    this.moving.push([element, dx, dy]);
    return element;
  }

  wires() {
    const across = this.rows.flatMap((row) => {
      const y = this.y(row) + 13;
      const wire = svg("line", { x1: 44, x2: this.right - 20, y1: y, y2: y, class: "wire" });
      return [wire, label(0, y, `row ${row}`, "label start")];
    });
    const down = this.cols.flatMap((col) => {
      const x = this.x(col) + 52;
      const wire = svg("line", { x1: x, x2: x, y1: 18, y2: this.bottom + 12, class: "wire" });
      return [wire, label(x, 8, `column ${col}`)];
    });
    return [...across, ...down];
  }

  leftQueues(cycle) {
    const { recording } = this;
    const kind = recording.roles.right;
    const parts = [label(this.left - 8, this.top - 10, `${kind}s, skewed by row →`, "label end")];
    for (const row of this.rows) {
      for (let wait = 1; wait <= QUEUE.leftLength; wait++) {
        const pe = recording.pe(cycle + wait, row, this.cols[0]);
        if (!pe.working && !pe.right) continue;
        const x = this.left + 8 - wait * QUEUE.pitchX;
        parts.push(this.moved(chip(x, this.y(row) + 13, pe.right, `${kind} queued`), QUEUE.pitchX, 0));
      }
    }
    return parts;
  }

  // The operand that a column takes in from above in a cycle, if any.
  fromAbove(cycle, col) {
    const { recording } = this;
    const pe = recording.pe(cycle, this.rows[0], col);
    if (recording.holdsSums) return pe.working ? pe.down : pe.down || null;
    if (this.rows[0] > 0 || !recording.loads(cycle, col)) return null;
    return (recording.overlap ? pe.second : pe.held) || null;
  }

  topQueues(cycle) {
    const { roles, holdsSums } = this.recording;
    const kind = holdsSums ? roles.down : roles.held;
    const caption = holdsSums ? `${kind}s, skewed by column ↓` : `${kind}s to load ↓`;
    const parts = [label(this.left + 24, 36, caption, "label end")];
    for (const col of this.cols) {
      for (let wait = 1; wait <= QUEUE.topLength; wait++) {
        const value = this.fromAbove(cycle + wait, col);
        if (value === null) continue;
        const y = this.top + 6 - wait * QUEUE.pitchY;
        parts.push(this.moved(chip(this.x(col) + 52, y, value, `${kind} queued`), 0, QUEUE.pitchY));
      }
    }
    return parts;
  }

  box(pe, followed) {
    const kind = ["pe", pe.working && "working", pe.working && isOutput(pe, followed) && "followed"];
    const place = { x: this.x(pe.col), y: this.y(pe.row), width: PE.width, height: PE.height };
    return svg(
      "g",
      { class: kind.filter(Boolean).join(" "), "data-row": pe.row, "data-col": pe.col },
      svg("rect", { ...place, rx: 6 }),
      svg("title", {}, pe.working ? macText(this.recording, pe) : `PE(${pe.row},${pe.col}) is idle`),
    );
  }

  // The two factors above, and their running sum below.
  registers(pe, cycle) {
    const { roles, holdsSums, overlap } = this.recording;
    const [x, y] = [this.x(pe.col), this.y(pe.row)];
    const at = (register, kind) =>
      kind === "sum"
        ? chip(x + 52, y + 34, pe[register], "sum", 34)
        : chip(x + (register === "right" ? 15 : 52), y + 13, pe[register], kind);
    const shifts = (register) => this.shiftedIn(pe, register, cycle);

    const parts = [];
    if (pe.working) {
      parts.push(label(x + 33.5, y + 13, "×"), label(x + 6, y + 34, "sum", "label start"));
    }
    if (pe.working || pe.right) {
      const dx = pe.col === this.cols[0] ? QUEUE.pitchX + 7 : PE.pitchX;
      parts.push(this.moved(at("right", roles.right), dx, 0));
    }
    if (pe.working || pe.down) {
      parts.push(this.moved(at("down", roles.down), 0, pe.row === 0 && !holdsSums ? 0 : PE.pitchY));
    }
    if (pe.working || pe.held) {
      const dy = !overlap && !pe.working && shifts("held") ? PE.pitchY : 0;
      parts.push(this.moved(at("held", roles.held), 0, dy));
    }
    if (!pe.working) parts.forEach((part) => part.classList.add("resting"));
    if (overlap && pe.second) {
      const second = chip(x + 80, y + 13, pe.second, `${roles.held} second`);
      parts.push(this.moved(second, 0, shifts("second") ? PE.pitchY : 0));
    }
    return parts;
  }

  shiftedIn(pe, register, cycle) {
    const { recording } = this;
    if (!recording.holdsSums && !recording.loads(cycle, pe.col)) return false;
    if (pe.row === 0) return !recording.holdsSums;
    const before = (row) => recording.pe(cycle - 1, row, pe.col)[register];
    return pe[register] === before(pe.row - 1) && pe[register] !== before(pe.row);
  }

  // A staircase behind which the first value has been, until it has crossed the frame.
  fillMark(cycle) {
    if (cycle <= this.rows[0] + this.cols[0] || cycle > this.rows.at(-1) + this.cols.at(-1) + 1) return [];
    const points = this.rows.flatMap((row) => {
      const reached = clamp(cycle - row, this.cols[0], this.cols.at(-1) + 1);
      const x = this.x(reached) - 7;
      return [[x, this.y(row) - 5], [x, this.y(row + 1) - 5]];
    });
    const edge = points.findIndex(([x]) => x < this.left);
    const front = edge < 0 ? points : points.slice(0, edge + 1);
    if (edge < 0) front.push([this.left - 7, this.bottom - 5]);
    return [svg("polyline", { points: front.join(" "), class: "fill" })];
  }

  banks(cycle) {
    const { recording } = this;
    const top = this.bottom + 12;
    const hidden = recording.rows - 1 - this.rows.at(-1);
    const captions = recording.holdsSums
      ? ["outputs, newest first"]
      : ["accumulators, newest first", "(sums are collected here)"];
    if (hidden > 0) captions.push(`below ${counted(hidden, "more row")}`);
    const parts = captions.map((text, i) => label(this.left - 8, top + 13 + 15 * i, text, "label end"));
    for (const col of this.cols) {
      const x = this.x(col);
      const height = BANK_SLOTS * QUEUE.pitchY + 6;
      parts.push(svg("rect", { x: x - 5, y: top, width: PE.width + 10, height, rx: 6, class: "bank" }));
      const results = recording.recentResults(cycle, col, BANK_SLOTS);
      results.forEach((result, slot) => {
        const text = `${recording.outputName(result)} ${result.accumulated}`;
        const y = top + 13 + slot * QUEUE.pitchY;
        const entry = chip(x + PE.width / 2, y, text, result.final ? "output" : "sum", PE.width);
        if (text.length > 13) squeeze(entry, x - 3, PE.width + 6);
        parts.push(this.moved(entry, 0, results[0].cycle === cycle ? QUEUE.pitchY : 0));
      });
    }
    return parts;
  }

  drawMap(cycle) {
    const { drawn_rows: rows, drawn_cols: cols } = this.recording;
    byId("overview").hidden = rows <= FRAME.rows && cols <= FRAME.cols;
    if (byId("overview").hidden) return;
    const size = clamp(Math.floor(320 / Math.max(rows, cols)), 1, 16);
    const map = Object.assign(byId("map"), { width: cols * size, height: rows * size });
    const pen = map.getContext("2d");
    const dot = size > 3 ? size - 1 : size;
    for (let row = 0; row < rows; row++) {
      for (let col = 0; col < cols; col++) {
        pen.fillStyle = this.recording.works(cycle, row, col) ? "#5b6f8c" : "#eef1f5";
        pen.fillRect(col * size, row * size, dot, dot);
      }
    }
    pen.lineWidth = 2;
    const frame = [this.cols[0], this.rows[0], this.cols.length, this.rows.length];
    pen.strokeRect(...frame.map((pes) => pes * size));
  }
}

function squeeze(entry, x, width) {
  const [box, text] = entry.children;
  filled(box, { x, width }, []);
  filled(text, { textLength: width - 6, lengthAdjust: "spacingAndGlyphs" }, []);
}
