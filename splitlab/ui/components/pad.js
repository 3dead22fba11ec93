// A square to draw in. It reports strokes as lists of points, from 0 to 100.
class Pad {
  constructor(parent) {
    this.ink = make("path");
    const svg = make("svg", { class: "pad", viewBox: "0 0 100 100", role: "img", "aria-label": "Drawing pad" }, this.ink);
    const point = (event) => {
      const box = svg.getBoundingClientRect();
      return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height].map((share) => Math.round(100 * clamp(share, 0, 1)));
    };
    // One pointer draws at a time: a second finger or a resting palm leaves no ink.
    let pen = null;
    svg.onpointerdown = (event) => {
      if (pen !== null || event.button !== 0) return;
      svg.setPointerCapture(pen = event.pointerId);
      this.strokes.push([point(event)]);
      this.draw();
    };
    svg.onpointermove = (event) => {
      if (event.pointerId !== pen) return;
      const [x, y] = point(event), stroke = this.strokes.at(-1), [lastX, lastY] = stroke.at(-1);
      if (Math.hypot(x - lastX, y - lastY) >= 3) stroke.push([x, y]);
      this.draw();
    };
    svg.onpointerup = svg.onpointercancel = (event) => {
      if (event.pointerId !== pen) return;
      pen = null;
      this.send("draw", this.strokes);
    };
    const clear = () => { pen = null; this.strokes = []; this.draw(); this.send("draw", []); };
    parent.append(svg, make("button", { class: "plain", onclick: clear }, "Clear"));
  }

  update({ strokes }) {
    this.strokes ??= strokes;
    this.draw();
  }

  draw() { this.ink.setAttribute("d", this.strokes.map((stroke) => `M${stroke.join("L")}h0`).join("")); }
}

export default (component) => mount(component, Pad);
