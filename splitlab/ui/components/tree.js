// The tree, left to right: each branch's condition stands above the card that it leads to.
const CARD = { width: 158, height: 42 };
const PITCH = { x: 200, y: 66 };
const MARGIN = 16;
const LEGIBLE = 0.8;
const FIELDS = ["id", "parent", "edge", "title", "rows", "label", "bar", "childCount", "leafCount"];
const ruler = document.createElement("canvas").getContext("2d");

function shortened(text, width, font) {
  ruler.font = font;
  const letters = Array.from(text).slice(0, 60);
  if (ruler.measureText(text).width <= width) return text;
  while (letters.length && ruler.measureText(letters.join("") + "…").width > width) letters.pop();
  return letters.join("") + "…";
}

class TreeViewer {
  constructor(parent) {
    const tool = (text, name, onclick) => make("button", { "aria-label": name, title: name, onclick }, text);
    this.scene = make("g");
    this.svg = make("svg", { role: "tree", tabindex: 0, "aria-label": "Decision tree. Arrow keys select a node; Space folds it." }, this.scene);
    const tools = make("div", { class: "tools" },
      tool("+", "Zoom in", () => this.zoom(1.25)),
      tool("−", "Zoom out", () => this.zoom(0.8)),
      tool("Fit", "Fit to the frame", () => this.fit(0.02)),
      tool("Expand", "Expand one more level", () => { this.expand(); this.draw(); this.fit(0.45); }),
      tool("Collapse", "Collapse to the top", () => { this.open = new Set([0]); this.draw(); this.fit(LEGIBLE); }));
    parent.append(make("div", { class: "tree" }, this.svg, tools));
    this.view = { x: 0, y: 0, scale: 1 };
    this.listen();
    new ResizeObserver(() => {
      if (this.svg.clientWidth && this.width !== this.svg.clientWidth && this.data) this.frame();
    }).observe(this.svg);
  }

  update(data) {
    const previous = this.data;
    const fresh = data.version !== previous?.version || String(data.lit) !== String(previous.lit);
    this.data = data = { ...data, height: Math.min(data.height, Math.max(innerWidth, 300)) };
    this.svg.style.height = `${data.height}px`;
    if (fresh) this.nodes = new Map();
    for (const values of data.cards) {
      const node = Object.fromEntries(FIELDS.map((name, i) => [name, values[i]]));
      if (this.nodes.has(node.id)) continue;
      this.nodes.set(node.id, Object.assign(node, { children: [] }));
      if (node.id) this.nodes.get(node.parent).children.push(node);
    }
    // An answer to an earlier click must not take back a later one.
    if (fresh || (data.selected !== previous.selected && !this.waiting)) this.selected = data.selected;
    if (data.selected === this.selected) this.waiting = false;
    if (fresh) return this.frame();
    this.openWayTo(this.selected);
    this.draw();
    if (data.selected !== previous.selected) this.reveal(this.selected);
  }

  // Open as much as can be read at once.
  frame() {
    this.width = this.svg.clientWidth;
    const small = this.nodes.get(0).leafCount <= 9;
    this.open = new Set([0]);
    while (small || !this.data.lit.length) {
      const before = new Set(this.open);
      this.expand();
      this.layOut();
      if (this.open.size === before.size) break;
      if (!this.data.unfolded && this.fittingScale() < (small ? 0.62 : LEGIBLE)) { this.open = before; break; }
    }
    for (const id of [this.selected, ...this.data.lit]) this.openWayTo(id);
    this.draw();
    this.fit(this.data.unfolded ? 0.3 : 0.62);
    const focus = this.nodes.get(this.data.lit.at(-1) ?? this.selected), { y, scale } = this.view;
    if (focus && this.extent.height * scale > this.data.height) this.move(0, this.data.height / 2 - y - (focus.y + CARD.height / 2) * scale);
    this.reveal(focus?.id);
  }

  openWayTo(id) {
    for (let node = this.nodes.get(id); node?.id; node = this.nodes.get(node.parent)) this.open.add(node.parent);
  }

  expand() {
    this.layOut();
    for (const node of this.visible) if (node.children.length) this.open.add(node.id);
  }

  shownChildren(node) { return this.open.has(node.id) ? node.children : []; }

  // Each visible end gets a row, and a parent stands midway between its children. No recursion: trees can be deep.
  layOut() {
    const stack = [Object.assign(this.nodes.get(0), { depth: 0 })];
    let rows = 0, deepest = 0;
    this.visible = [];
    while (stack.length) {
      const node = stack.pop(), children = this.shownChildren(node);
      this.visible.push(node);
      node.x = node.depth * PITCH.x;
      deepest = Math.max(deepest, node.depth);
      if (!children.length) node.y = 20 + rows++ * PITCH.y;
      for (const child of children.toReversed()) stack.push(Object.assign(child, { depth: node.depth + 1 }));
    }
    for (const node of this.visible.toReversed()) {
      const children = this.shownChildren(node);
      const lit = children.filter((child) => this.data.lit.includes(child.id)); // A row's path runs straight.
      const guides = lit.length ? lit : children;
      if (guides.length) node.y = (guides[0].y + guides.at(-1).y) / 2;
    }
    this.extent = { width: deepest * PITCH.x + CARD.width + 14, height: rows * PITCH.y };
  }

  draw() {
    this.layOut();
    this.family = getComputedStyle(this.svg).fontFamily;
    const lit = new Set(this.data.lit), edges = make("g"), cards = make("g");
    for (const node of this.visible) {
      cards.append(this.card(node, lit));
      if (!node.id) continue;
      const parent = this.nodes.get(node.parent), middle = CARD.height / 2;
      const d = `M${parent.x + CARD.width} ${parent.y + middle}H${node.x - 16}V${node.y + middle}H${node.x}`;
      edges.append(make("path", { d, class: lit.has(node.id) ? "edge lit" : "edge" }));
    }
    this.scene.replaceChildren(edges, cards);
    if (this.selected !== null) this.svg.setAttribute("aria-activedescendant", `node-${this.selected}`);
  }

  card(node, lit) {
    const { colours, edited } = this.data, isOpen = this.shownChildren(node).length > 0, byHand = edited.includes(node.id);
    const words = [node.edge, node.childCount ? `split on ${node.title}` : `leaf: ${node.title}`, node.rows, byHand && "edited"].filter(Boolean).join(", ");
    const classes = ["node", node.id === this.selected && "selected", lit.has(node.id) ? "lit" : lit.size && "dim", byHand && "edited"];
    const group = make("g", {
      id: `node-${node.id}`, class: classes.filter(Boolean).join(" "), transform: `translate(${node.x} ${node.y})`,
      role: "treeitem", "aria-label": words, "aria-level": node.depth + 1, "aria-selected": node.id === this.selected,
      "aria-expanded": node.childCount ? isOpen : undefined, onclick: () => this.dragged || this.select(node.id),
    },
      make("title", {}, words),
      make("rect", { class: "card", ...CARD, rx: 5 }),
      make("rect", { ...CARD, rx: 5, fill: node.childCount ? "none" : colours[node.label], opacity: 0.22 }),
      make("text", { x: 2, y: -6 }, shortened(node.edge, CARD.width + 20, `13px ${this.family}`)),
      make("text", { x: 8, y: 17, class: "title" }, shortened(node.title, CARD.width - 18, `600 13px ${this.family}`)),
      make("text", { x: 8, y: 31, class: "small" }, node.rows + (byHand ? " · edited" : node.childCount && !isOpen ? ` · ${node.leafCount} leaves` : "")));
    let x = 3;
    for (const [label, share] of node.bar) {
      const width = share * (CARD.width - 6);
      group.append(make("rect", { x, y: CARD.height - 7, width, height: 5, fill: colours[label] }));
      x += width;
    }
    if (node.childCount) {
      const onclick = (event) => { event.stopPropagation(); this.toggle(node); };
      group.append(make("g", { class: "fold", transform: `translate(${CARD.width + 4} ${CARD.height / 2})`, onclick },
        make("circle", { r: 9 }), make("text", { y: 4.5 }, isOpen ? "−" : "+")));
    }
    return group;
  }

  // The node stays where it is on the screen, while the others make room.
  toggle(node) {
    const before = node.y;
    if (!this.shownChildren(node).length) this.open.add(node.id);
    else this.open.delete(node.id);
    if (node.childCount && !node.children.length) this.select(node.id); // Its children have yet to be sent.
    this.draw();
    this.move(0, (before - node.y) * this.view.scale);
    if (this.open.has(node.id)) this.reveal(node.id, PITCH.x);
  }

  select(id) {
    this.waiting = id !== this.data.selected;
    this.selected = id;
    this.draw();
    this.reveal(id);
    this.send("select", id);
  }

  onKey(event) {
    const node = this.nodes.get(this.selected ?? 0);
    const column = this.visible.filter((other) => other.depth === node.depth), place = column.indexOf(node);
    const go = (target) => target && this.select(target.id);
    const action = {
      ArrowUp: () => go(column[place - 1]),
      ArrowDown: () => go(column[place + 1]),
      ArrowLeft: () => go(this.nodes.get(node.parent)),
      ArrowRight: () => { if (!this.shownChildren(node).length) this.toggle(node); go(node.children[0]); },
      Home: () => go(this.nodes.get(0)),
      " ": () => this.toggle(node),
      Enter: () => this.toggle(node),
      "+": () => this.zoom(1.25),
      "-": () => this.zoom(0.8),
    }[event.key];
    if (action) { event.preventDefault(); action(); }
  }

  listen() {
    const pointers = new Map();
    const spread = () => { const [a, b] = pointers.values(); return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY); };
    this.svg.onkeydown = (event) => this.onKey(event);
    this.svg.onpointerdown = (event) => { pointers.set(event.pointerId, event); this.dragged = false; };
    this.svg.onpointerup = this.svg.onpointercancel = this.svg.onpointerleave = (event) => pointers.delete(event.pointerId);
    this.svg.onpointermove = (event) => {
      const last = pointers.get(event.pointerId);
      if (!last) return;
      const dx = event.clientX - last.clientX, dy = event.clientY - last.clientY;
      if (!this.dragged && Math.hypot(dx, dy) < 4) return;
      this.dragged = true;
      this.svg.setPointerCapture(event.pointerId);
      const before = pointers.size > 1 && spread();
      pointers.set(event.pointerId, event);
      if (before) this.zoom(spread() / before);
      else this.move(dx, dy);
    };
    // Without Ctrl the wheel scrolls the page, as everywhere else.
    this.svg.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const box = this.svg.getBoundingClientRect();
      this.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 200), event.clientX - box.left, event.clientY - box.top);
    }, { passive: false });
  }

  move(dx, dy) {
    const view = Object.assign(this.view, { x: this.view.x + dx, y: this.view.y + dy });
    this.scene.setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
  }

  zoom(factor, x = this.width / 2, y = this.data.height / 2) {
    const change = clamp(this.view.scale * factor, 0.02, 3) / this.view.scale;
    this.view.scale *= change;
    this.move((this.view.x - x) * (change - 1), (this.view.y - y) * (change - 1));
  }

  fittingScale() {
    return Math.min((this.width - 2 * MARGIN) / this.extent.width, (this.data.height - MARGIN) / this.extent.height, 1.15);
  }

  fit(smallest) {
    const fitting = this.fittingScale(), scale = fitting < smallest ? Math.max(smallest, LEGIBLE * (smallest > 0.6)) : fitting;
    const { width, height } = this.extent;
    const middle = height * scale > this.data.height ? this.nodes.get(0).y + CARD.height / 2 : height / 2;
    this.view = { x: Math.max((this.width - width * scale) / 2, MARGIN), y: this.data.height / 2 - middle * scale, scale };
    this.move(0, 0);
  }

  reveal(id, room = 0) {
    const node = this.nodes.get(id), { x, y, scale } = this.view;
    if (!node) return;
    const left = x + node.x * scale, top = y + node.y * scale;
    this.move(
      clamp(left, MARGIN, this.width - (CARD.width + room + 14) * scale - MARGIN) - left,
      clamp(top, 22 * scale, this.data.height - CARD.height * scale - 6) - top);
  }
}

export default (component) => mount(component, TreeViewer);
