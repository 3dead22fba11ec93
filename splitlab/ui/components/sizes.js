// A slider for the number of leaves, under the curve of the validated score at each size.
const HEIGHT = 78, THUMB = 16, LEFT = 44;
const STYLE = `
.sizes { font: 13px var(--st-font); color: var(--st-text-color); }
.sizes header { display: flex; justify-content: space-between; gap: 8px; }
.sizes header b { font-size: 15px; }
.sizes input { display: block; box-sizing: border-box; width: calc(100% - ${LEFT}px); height: 20px; margin: 0 0 0 ${LEFT}px; accent-color: var(--st-primary-color); cursor: pointer; }
.sizes svg { cursor: pointer; }
.sizes .line { fill: none; stroke: var(--st-primary-color); stroke-width: 2; }
.sizes .now { stroke: var(--st-text-color); stroke-width: 1.5; }
.sizes .mark { fill: #009e73; stroke: var(--st-background-color); stroke-width: 1.5; }
.sizes footer { margin-top: 2px; font-size: 12px; }
.sizes footer button { padding: 0; border: 0; background: none; text-decoration: underline; }
.sizes footer i { color: #009e73; font-style: normal; }`;

class SizeSlider {
  constructor(parent) {
    this.svg = make("svg", { height: HEIGHT, "aria-hidden": true, onclick: (event) => this.pick(this.sizeAt(event.offsetX)) });
    this.input = make("input", { type: "range", min: 1, "aria-label": "Leaves", oninput: () => this.draw(), onchange: () => this.pick(+this.input.value) });
    parent.append(make("style", {}, STYLE), make("div", { class: "sizes" }, this.header = make("header"), this.svg, this.input, this.footer = make("footer")));
    new ResizeObserver(() => this.data && this.draw()).observe(this.svg);
  }

  update(data) {
    this.data = data;
    this.input.max = data.names.length;
    // An answer to an earlier move must not take back a later one.
    if (this.sent === undefined || data.seen === this.sent) { this.input.value = data.size; this.sent = undefined; }
    this.draw();
  }

  pick(size) {
    this.input.value = size;
    this.draw();
    this.keep("pick", { size, stamp: (this.sent = Date.now()) });
  }

  x(size) { return LEFT + THUMB / 2 + ((size - 1) / (this.data.names.length - 1)) * (this.svg.clientWidth - LEFT - THUMB); }

  sizeAt(x) { return clamp(Math.round(1 + (x - this.x(1)) / (this.x(2) - this.x(1))), 1, this.data.names.length); }

  draw() {
    const { names, values, shown, marked, measure } = this.data, size = +this.input.value;
    const score = shown[size - 1] ? `${measure} ${shown[size - 1]}` : "";
    this.header.replaceChildren(make("b", {}, names[size - 1]), make("span", {}, score));
    this.input.setAttribute("aria-valuetext", [names[size - 1], score].filter(Boolean).join(", "));
    const parts = [make("line", { class: "now", x1: this.x(size), x2: this.x(size), y1: 4, y2: HEIGHT })];
    const low = Math.min(...values), high = Math.max(...values);
    const y = (value) => HEIGHT - 8 - ((value - low) / (high - low || 1)) * (HEIGHT - 20);
    for (const value of new Set([low, high])) {
      parts.unshift(make("line", { class: "grid", x1: LEFT, x2: this.svg.clientWidth, y1: y(value), y2: y(value) }),
        make("text", { class: "axis end", x: LEFT - 4, y: y(value) + 4 }, shown[values.indexOf(value)]));
    }
    parts.push(make("path", { class: "line", d: `M${values.map((value, i) => `${this.x(i + 1)} ${y(value)}`).join("L")}` }),
      make("circle", { class: "mark", cx: this.x(marked), cy: y(values[marked - 1]), r: 5.5 }));
    this.svg.replaceChildren(...parts);
    if (this.marked === marked) return;
    this.marked = marked;
    this.footer.replaceChildren(make("i", {}, "● "), make("button", { onclick: () => this.pick(marked) }, names[marked - 1]),
      ": smallest within one standard error of the best");
  }
}

export default (component) => mount(component, SizeSlider);
