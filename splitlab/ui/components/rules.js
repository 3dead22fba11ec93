// Rules as sentences beside their figures. A heading sorts, and a sentence opens its rows.
class Rules {
  constructor(parent) { parent.append(this.root = make("div", { class: "rules" })); }

  update({ parts, figures, rules, order, falling, selected, can_open }) {
    const focused = this.root.getRootNode().activeElement?.dataset.key;
    const heading = (key, label, more = {}) => make("th", { scope: "col", "aria-sort": key !== order ? undefined : falling ? "descending" : "ascending", ...more },
      make("button", { "data-key": key, onclick: () => this.send("sort", [key, key === order ? !falling : key !== "number"]) },
        label, make("span", { "aria-hidden": true }, key !== order ? "" : falling ? " ↓" : " ↑")));
    const sentence = (rule) => [
      rule.conditions ? `If ${rule.conditions}, then ` : rule.number > 1 ? "Otherwise " : "Always ",
      make("b", {}, make("i", { style: `background: ${rule.colour}` }), rule.label),
      ...(rule.mark ? [" ", make("mark", {}, rule.mark)] : []),
    ];
    const line = (rule) => make("tr", { class: rule.number === selected ? "selected" : undefined, onclick: can_open ? () => this.send("pick", rule.number) : null },
      make("td", {}, String(rule.number)),
      make("th", { scope: "row" }, can_open
        ? make("button", { "data-key": `rule ${rule.number}`, "aria-pressed": rule.number === selected }, ...sentence(rule))
        : make("span", {}, ...sentence(rule))),
      ...rule.cells.flatMap(([rows, rate, interval, lift]) => [
        make("td", { class: "first" }, rows), make("td", {}, rate, " ", make("small", {}, interval)), make("td", {}, lift)]));
    const top = this.order === `${order} ${falling}` ? this.root.scrollTop : 0;
    this.order = `${order} ${falling}`;
    this.root.replaceChildren(make("table", {},
      make("thead", {},
        make("tr", {}, heading("number", "#", { rowspan: 2 }), make("th", { scope: "col", rowspan: 2, class: "sentence" }, "Rule"),
          ...Object.values(parts).map((name) => make("th", { scope: "colgroup", colspan: 3, class: "first part" }, name))),
        make("tr", {}, ...Object.keys(parts).flatMap((part) => Object.entries(figures).map(([key, label], place) =>
          heading(`${part} ${key}`, label, { class: place ? undefined : "first" }))))),
      make("tbody", {}, ...rules.map(line))));
    this.root.scrollTop = top;
    [...this.root.querySelectorAll("button")].find((button) => button.dataset.key === focused)?.focus({ preventScroll: true });
  }
}

export default (component) => mount(component, Rules);
