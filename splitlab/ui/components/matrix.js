// A confusion matrix whose cells are buttons.
class Matrix {
  constructor(parent) { parent.append(this.root = make("div", { class: "matrix" })); }

  update({ labels, counts, selected, order = [...labels.keys()] }) {
    const focused = this.root.getRootNode().activeElement?.getAttribute("aria-label");
    const cell = (actual, predicted) => {
      const count = counts[actual][predicted], share = count / counts[actual].reduce((a, b) => a + b);
      if (!count) return make("td", { class: "zero" }, "0");
      return make("td", {}, make("button", {
        "aria-label": `${count} actual ${labels[actual]}, predicted ${labels[predicted]}`,
        "aria-pressed": String(selected) === String([actual, predicted]),
        style: `background: rgb(${actual === predicted ? "47 143 216" : "213 94 0"} / ${0.14 + 0.4 * share})`,
        onclick: () => this.send("pick", [actual, predicted]),
      }, count.toLocaleString("en")));
    };
    const heading = (label, scope) => make("th", { scope, title: label }, label);
    this.root.replaceChildren(make("table", {},
      make("tr", {}, make("td", { class: "corner" }, "Actual ↓  Predicted →"), ...order.map((predicted) => heading(labels[predicted], "col"))),
      ...order.map((actual) => make("tr", {}, heading(labels[actual], "row"), ...order.map((predicted) => cell(actual, predicted))))));
    [...this.root.querySelectorAll("button")].find((button) => button.getAttribute("aria-label") === focused)?.focus();
  }
}

export default (component) => mount(component, Matrix);
