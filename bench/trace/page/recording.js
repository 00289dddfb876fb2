// The cycles of one run, unpacked. packed_series.h describes the packing.

const DATAFLOWS = {
  ws: { name: "Weight-stationary", held: "weight", right: "input", down: "sum" },
  is: { name: "Input-stationary", held: "input", right: "weight", down: "sum" },
  os: { name: "Output-stationary", held: "sum", right: "input", down: "weight" },
};

function unpack(packed, width, cycles) {
  const changes = packed.changes;
  const values = new (packed.wide ? Float64Array : Int32Array)(width * cycles);
  let at = 0;
  for (const entry of changes) {
    const [change, count] = Array.isArray(entry) ? entry : [entry, 1];
    for (const end = at + count; at < end; at++) {
      values[at] = change + (at >= width ? values[at - width] : 0);
    }
  }
  return values;
}

// One of the three groups of series: a record for each place in each cycle.
class Records {
  constructor(packed, width, run) {
    this.width = width;
    this.run = run;
    this.series = {};
    for (const [key, series] of Object.entries(packed)) {
      this.series[key] = unpack(series, width, run.last - run.first + 1);
    }
  }

  // 0 outside the recorded cycles.
  value(key, cycle, place = 0) {
    return this.series[key][(cycle - this.run.first) * this.width + place] ?? 0;
  }

  record(cycle, place = 0) {
    const keys = Object.keys(this.series);
    return Object.fromEntries(keys.map((key) => [key, this.value(key, cycle, place)]));
  }
}

class Recording {
  constructor({ facts: run, array, pes, bottoms }) {
    Object.assign(this, run);
    this.roles = DATAFLOWS[run.dataflow];
    this.holdsSums = this.roles.held === "sum";
    this.array = new Records(array, 1, run);
    this.pes = new Records(pes, run.drawn_rows * run.drawn_cols, run);
    this.bottoms = new Records(bottoms, run.drawn_cols, run);
  }

  // With the registers also under the names "input", "weight" and "sum".
  pe(cycle, row, col) {
    const pe = this.pes.record(cycle, row * this.drawn_cols + col);
    for (const register of ["held", "right", "down"]) pe[this.roles[register]] = pe[register];
    return { ...pe, row, col };
  }

  works(cycle, row, col) {
    return this.pes.value("working", cycle, row * this.drawn_cols + col) !== 0;
  }

  // Each column loads one cycle after its left neighbour.
  loads(cycle, col) {
    return this.array.value("loading", cycle - col) !== 0;
  }

  result(cycle, col) {
    return this.bottoms.value("leaves", cycle, col) ? this.bottoms.record(cycle, col) : null;
  }

  results(cycle) {
    return range(0, this.drawn_cols).map((col) => this.result(cycle, col)).filter(Boolean);
  }

  macs(cycle) {
    const macs = [];
    for (let row = 0; row < this.drawn_rows; row++) {
      for (let col = 0; col < this.drawn_cols; col++) {
        if (this.works(cycle, row, col)) macs.push(this.pe(cycle, row, col));
      }
    }
    return macs;
  }

  // The newest value of each of the last few outputs to have left a column, newest first.
  recentResults(cycle, col, most) {
    const newest = new Map();
    const oldest = Math.max(this.first, cycle - 10000);
    for (let at = cycle; at >= oldest && newest.size < most; at--) {
      const result = this.result(at, col);
      const name = result && this.outputName(result);
      if (result && !newest.has(name)) newest.set(name, { ...result, cycle: at });
    }
    return [...newest.values()];
  }

  outputName({ group, m, n }) {
    return this.groups > 1 ? `y[${group},${m},${n}]` : `y[${m},${n}]`;
  }
}
