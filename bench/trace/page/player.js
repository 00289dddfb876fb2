// The controls. Every view is drawn afresh from the cycle's number, so any cycle can follow any other.

class Player {
  constructor({ layer, runs }) {
    this.layer = layer;
    this.runs = runs;
    this.followed = layer.places ? { m: 0, n: 0 } : null;
    this.direction = 0;
    this.bindControls();
    this.choose(0);
  }

  choose(index) {
    this.pause();
    const { layer } = this;
    const recording = (this.recording = new Recording(this.runs[index]));
    this.arrayView = new ArrayView(recording);
    this.timeline = new TimelineView(recording);
    this.layerView = layer.places && new LayerView(layer, recording, (output) => this.follow(output));

    document.title = byId("title").textContent = `${layer.name}: ${recording.title}`;
    byId("introduction").replaceChildren(...introduction(layer, recording));
    byId("legend").replaceChildren(...legend(recording, this.followed !== null));
    const { first, last, layer_first: layerFirst, layer_last: layerLast } = recording;
    const part = last - first < layerLast - layerFirst ? `; this page has ${first} to ${last}` : "";
    byId("range").textContent = `of ${layerFirst} to ${layerLast}${part}`;
    [...byId("dataflows").children].forEach((tab, i) => tab.setAttribute("aria-pressed", i === index));
    Object.assign(byId("slider"), { min: recording.first, max: recording.last });
    this.show(recording.first);
  }

  follow(output) {
    this.followed = output;
    this.show(this.cycle);
  }

  show(cycle, step = 0) {
    const shown = clamp(cycle, this.recording.first, this.recording.last);
    byId("cycle").textContent = byId("slider").value = this.cycle = shown;
    const duration = Math.min(450, 0.7 * byId("speed").value);
    this.arrayView.draw(shown, this.followed, shown === cycle ? step : 0, duration);
    this.timeline.draw(shown);
    this.layerView?.draw(shown, this.followed);
    byId("story").replaceChildren(...story(this.recording, shown, this.followed));
  }

  jump(cycle, step = 0) {
    this.pause();
    this.show(cycle, step);
  }

  step(step) { this.jump(this.cycle + step, step); }

  pause() {
    clearTimeout(this.timer);
    this.direction = 0;
    byId("play").textContent = "Play";
    byId("rewind").textContent = "Rewind";
  }

  toggle(direction) {
    const wasPlaying = this.direction === direction;
    this.pause();
    if (wasPlaying) return;
    const { first, last } = this.recording;
    const [start, end] = direction > 0 ? [first, last] : [last, first];
    this.direction = direction;
    byId(direction > 0 ? "play" : "rewind").textContent = "Pause";
    const advance = () => {
      if (this.cycle === end) this.show(start);
      else this.show(this.cycle + direction, direction);
      if (this.cycle === end) this.pause();
      else this.timer = setTimeout(advance, byId("speed").value);
    };
    advance();
  }

  bindControls() {
    const actions = {
      first: () => this.jump(-Infinity),
      rewind: () => this.toggle(-1),
      back: () => this.step(-1),
      play: () => this.toggle(1),
      forward: () => this.step(1),
      last: () => this.jump(Infinity),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
    byId("slider").oninput = (event) => this.jump(Number(event.target.value));
    byId("map").onclick = ({ offsetX, offsetY, target }) => {
      const { drawn_rows: rows, drawn_cols: cols } = this.recording;
      this.arrayView.moveFrame((offsetY / target.clientHeight) * rows, (offsetX / target.clientWidth) * cols);
      this.show(this.cycle);
    };
    document.onkeydown = (event) => {
      const keys = { Home: "first", End: "last", ArrowLeft: "back", ArrowRight: "forward" };
      const action = event.key === " " ? (event.shiftKey ? "rewind" : "play") : keys[event.key];
      if (!action || event.altKey || event.ctrlKey || event.metaKey || event.target === byId("speed")) return;
      event.preventDefault();
      actions[action]();
    };
    if (this.runs.length === 1) return;
    this.runs.forEach(({ facts: run }, index) => {
      const tab = html("button", { id: `dataflow-${run.dataflow}` }, DATAFLOWS[run.dataflow].name);
      tab.onclick = () => this.choose(index);
      byId("dataflows").append(tab);
    });
  }
}

new Player(JSON.parse(byId("data").textContent));
