// How many PEs work in each cycle, over the slider, with loading, waiting and the fill marked.

const TIMELINE = { bars: 400, top: 15, height: 38 };

class TimelineView {
  constructor(recording) {
    this.recording = recording;
    this.cycles = recording.last - recording.first + 1;
    this.cursor = svg("rect", { y: TIMELINE.top, height: TIMELINE.height, class: "now" });
    byId("timeline").replaceChildren(...this.bars(), ...this.captions(), this.cursor);
  }

  percent(cycles) { return `${(100 * cycles) / this.cycles}%`; }

  // A long run has several cycles to a bar, which then shows their mean.
  bars() {
    const { array, first, last, rows, cols, roles } = this.recording;
    const span = Math.ceil(this.cycles / TIMELINE.bars);
    const bars = [];
    for (let from = first; from <= last; from += span) {
      const cycles = range(from, Math.min(from + span, last + 1));
      const mean = (key) => cycles.reduce((sum, at) => sum + array.value(key, at), 0) / cycles.length;
      const shares = [
        ["stalled", mean("stalled")],
        [roles.held, mean("loading")],
        ["busy", mean("macs") / (rows * cols)],
      ];
      for (const [kind, share] of shares.filter(([, share]) => share > 0)) {
        const height = Math.max(1, share * TIMELINE.height);
        const y = TIMELINE.top + TIMELINE.height - height;
        const width = this.percent(cycles.length * (span === 1 ? 0.94 : 1));
        bars.push(svg("rect", { x: this.percent(from - first), y, width, height, class: kind }));
      }
    }
    return bars;
  }

  captions() {
    const { first, last, fill_latency: fill, holdsSums, stall_cycles: stalls } = this.recording;
    const key = ["bars: PEs at work", !holdsSums && "tint: loading", stalls && "red: waiting for DRAM"];
    const keyText = key.filter(Boolean).join("; ");
    if (fill < first || fill > last) return [label(0, 7, keyText, "label start")];

    const x = this.percent(fill - first + 1);
    const early = fill - first < 0.3 * this.cycles;
    const line = svg("line", { x1: x, x2: x, y1: 0, y2: 54, class: "fill" });
    const text = label(x, 7, `fill latency: cycle ${fill}`, `fill-label ${early ? "start" : "end"}`);
    text.setAttribute("dx", early ? 5 : -5);
    return [line, text, early ? label("100%", 7, keyText, "label end") : label(0, 7, keyText, "label start")];
  }

  draw(cycle) {
    filled(this.cursor, { x: this.percent(cycle - this.recording.first), width: this.percent(1) }, []);
  }
}
