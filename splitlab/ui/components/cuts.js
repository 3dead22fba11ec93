// A histogram stacked by class, with cut lines that move by pointer or by arrow keys.
const HEIGHT = 340;
const PLOT = { top: 34, bottom: HEIGHT - 36, left: 46, right: 14 };
const TAG = { top: 4, height: 22, pitch: 24 };

function ticks(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low) / count, leastStep), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999), first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => Number(((first + i) * step).toPrecision(15)));
}

class CutEditor {
  constructor(parent) {
    this.svg = make("svg", { class: "cuts", height: HEIGHT, role: "group", "aria-label": "Class distribution with cut lines" });
    parent.append(this.svg);
    new ResizeObserver(() => this.points && this.svg.clientWidth !== this.width && this.draw()).observe(this.svg);
  }

  // Until the server has heard the last move, its points are older than the ones shown here.
  update({ heard, ...data }) {
    this.data = data;
    if (heard === this.awaited) this.awaited = undefined;
    this.catchUp();
  }

  catchUp() {
    if (this.awaited) return;
    if (this.unsent) this.report();
    else this.follow();
  }

  follow() {
    if (this.moving || (JSON.stringify(this.data) === this.drawn && String(this.points) === String(this.data.points))) return;
    const focused = this.points?.[this.focused()], order = this.points?.toSorted((a, b) => a - b);
    this.points = [...this.data.points];
    this.draw(order?.indexOf(focused));
  }

  report() {
    this.awaited = String(Math.random());
    this.keep("move", { ...this.unsent, id: this.awaited });
    this.unsent = undefined;
  }

  focused() { return this.handles?.indexOf(this.svg.getRootNode().activeElement); }

  show(value) {
    return this.data.isDate ? new Date(value * 1000).toISOString().slice(0, this.data.step < 86400 ? 16 : 10).replace("T", " ") : String(value);
  }

  draw(focused = this.focused()) {
    const { edges, counts, colours, optimal, isDate } = this.data, { points } = this;
    this.drawn = JSON.stringify(this.data);
    this.width = this.svg.clientWidth;
    if (this.width <= PLOT.left + PLOT.right) return; // Not laid out yet, or no longer on the page.
    this.low = Math.min(edges[0], ...points);
    this.high = Math.max(edges.at(-1), ...points);
    const x = (value) => this.x(value), tallest = Math.max(...counts.map((bar) => bar.reduce((a, b) => a + b)));
    const y = (count) => PLOT.bottom - (count / tallest) * (PLOT.bottom - PLOT.top);
    const parts = [make("text", { x: PLOT.left - 6, y: 14, class: "axis end" }, "rows")];
    for (const count of ticks(0, tallest, 4).filter(Number.isInteger)) {
      parts.push(make("line", { class: "grid", x1: PLOT.left, x2: this.width - PLOT.right, y1: y(count), y2: y(count) }),
        make("text", { x: PLOT.left - 6, y: y(count) + 4, class: "axis end" }, count.toLocaleString("en")));
    }
    for (const value of ticks(this.low, this.high, Math.max(2, this.width / (isDate ? 150 : 80)), this.data.step)) {
      parts.push(make("text", { x: x(value), y: HEIGHT - 6, class: "axis" }, this.show(value)));
    }
    counts.forEach((bar, i) => {
      const width = Math.max(x(edges[i + 1]) - x(edges[i]) - 1, 1);
      let below = 0;
      bar.forEach((count, label) => {
        if (count) parts.push(make("rect", { x: x(edges[i]), width, y: y(below + count), height: y(below) - y(below + count), fill: colours[label] }));
        below += count;
      });
    });
    const bounds = [this.low, ...points.toSorted((a, b) => a - b), this.high];
    for (let bin = 0; bin <= points.length; bin++) {
      const area = { x: x(bounds[bin]), width: x(bounds[bin + 1]) - x(bounds[bin]), y: PLOT.top, height: PLOT.bottom - PLOT.top };
      parts.push(make("rect", { class: "bin", ...area, onclick: () => this.send("bin", bin) }, make("title", {}, "Show this bin's rows")));
    }
    for (const value of optimal) {
      parts.push(make("path", { class: "optimum", d: `M${x(value)} ${PLOT.bottom + 3}l6 10h-12z` }, make("title", {}, `Optimal cut: ${this.show(value)}`)));
    }
    this.tags = [];
    this.handles = points.map((_, index) => this.handle(index));
    this.svg.replaceChildren(...parts, ...this.handles);
    this.handles[focused]?.focus();
  }

  x(value) { return PLOT.left + ((value - this.low) / (this.high - this.low)) * (this.width - PLOT.left - PLOT.right); }

  // A tag goes below the earlier ones that it would cover, so every cut can be read and grabbed.
  stackTags() {
    this.tags.forEach((tag, index) => {
      const covered = this.tags.slice(0, index).filter((other) => other.left < tag.right && tag.left < other.right);
      tag.top = Math.max(TAG.top, ...covered.map((other) => other.top + TAG.pitch));
      tag.lower(tag.top);
    });
  }

  handle(index) {
    const { step } = this.data, { points } = this, label = make("text"), tag = make("rect", { class: "tag", height: TAG.height, rx: 11 });
    const grip = make("rect", { class: "grip", x: -10, width: 20 }), line = make("line", { y2: PLOT.bottom });
    const lower = (top) => {
      tag.setAttribute("y", top);
      label.setAttribute("y", top + 16);
      line.setAttribute("y1", top + TAG.height - 2);
      grip.setAttribute("y", top);
      grip.setAttribute("height", PLOT.bottom - top);
    };
    const handle = make("g", { class: "handle", role: "slider", tabindex: 0, "aria-label": `Cut ${index + 1}`, "aria-valuemin": this.low, "aria-valuemax": this.high },
      grip, line, tag, label);
    let value;
    const place = (to) => {
      value = to;
      label.textContent = this.show(value);
      const width = 18 + 7.5 * label.textContent.length;
      const left = clamp(this.x(value) - width / 2, 0, this.width - width);
      this.tags[index] = { left, right: left + width, lower };
      this.stackTags();
      tag.setAttribute("x", left - this.x(value));
      label.setAttribute("x", left + width / 2 - this.x(value));
      tag.setAttribute("width", width);
      handle.setAttribute("transform", `translate(${this.x(value)} 0)`);
      handle.setAttribute("aria-valuenow", value);
    };
    const snapped = (to) => Number((Math.round(clamp(to, this.low, this.high) / step) * step).toPrecision(15));
    const isTaken = (to) => points.some((point, other) => other !== index && Math.abs(point - to) < step / 1000);
    const snap = (to) => isTaken(snapped(to)) || place(snapped(to));
    const commit = () => {
      if (!this.moving) return;
      this.moving = false;
      if (value !== points[index]) {
        points[index] = value;
        this.unsent = { points: [...points], index };
      }
      this.catchUp();
    };
    handle.onpointerdown = (event) => { this.moving = true; handle.setPointerCapture(event.pointerId); };
    handle.onpointermove = (event) => {
      if (!handle.hasPointerCapture(event.pointerId)) return;
      const share = (event.clientX - this.svg.getBoundingClientRect().left - PLOT.left) / (this.width - PLOT.left - PLOT.right);
      snap(this.low + share * (this.high - this.low));
    };
    handle.onkeydown = (event) => {
      const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!direction) return;
      event.preventDefault();
      this.moving = true;
      let to = value + direction * step * (event.shiftKey ? 10 : 1);
      while (isTaken(snapped(to)) && to > this.low && to < this.high) to += direction * step;
      snap(to);
    };
    // The next click may leave the page, so a move that waits its turn goes now.
    handle.addEventListener("blur", () => {
      if (value !== points[index]) commit();
      if (this.unsent) this.report();
    });
    handle.onpointerup = handle.onpointercancel = handle.onkeyup = commit;
    place(points[index]);
    return handle;
  }
}

export default (component) => mount(component, CutEditor);
