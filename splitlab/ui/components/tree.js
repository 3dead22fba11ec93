// The tree, left to right. Each leaf has a row that ends in its verdict. A split stands on the line between two rows,
// which is free to its right, so that depth costs only an indent and long conditions keep their room.
const MARGIN = 12;
const HEADING = 26;
const ROW = { least: 28.5, roomy: 38, most: 66 };
const INDENT = { least: 10, roomy: 44, most: 104 };
const LINE = 14;
const MOST_LINES = 6;
const NARROWEST = 400;
const PHONE = 520;
const COLUMNS = { all: { bar: 44, rate: 46, share: 48 }, phone: { bar: 0, rate: 38, share: 0 } };
const WHOLE_LEAVES = 16;
const LEGIBLE = 0.9;
const FIELDS = ["id", "parent", "edge", "condition", "title", "rows", "share", "rate", "rated", "label", "bar", "childCount", "leafCount"];
const ruler = document.createElement("canvas").getContext("2d");
const greatest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const percent = (node) => Number(node.share.replace(/[^\d.]/g, ""));

function measure(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

function shortened(text, width, font) {
  if (measure(text, font) <= width) return text;
  const letters = Array.from(text).slice(0, 120);
  while (letters.length && measure(letters.join("") + "…", font) > width) letters.pop();
  return letters.join("") + "…";
}

// Lines break after a space or an underscore, and within a word only if it is longer than a line.
function wrapped(text, width, font) {
  if (measure(text, font) <= width) return [text];
  const lines = [""];
  for (const piece of text.split(/(?<=[ _])/).flatMap((word) => (measure(word, font) > width ? Array.from(word) : word))) {
    if (lines.length < MOST_LINES && measure((lines.at(-1) + piece).trimEnd(), font) > width) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return lines.map((line) => shortened(line.trimEnd(), width, font));
}

class TreeViewer {
  constructor(parent) {
    const tool = (text, name, onclick) => make("button", { "aria-label": name, title: name, onclick }, text);
    this.scene = make("g");
    this.heading = make("g", { class: "heading", "aria-hidden": true });
    this.svg = make("svg", { role: "tree", tabindex: 0, "aria-label": "Decision tree. Arrow keys select a node; Space folds it." }, this.scene, this.heading);
    const tools = make("div", { class: "tools" },
      tool("+", "Zoom in", () => this.zoom(1.25)),
      tool("−", "Zoom out", () => this.zoom(0.8)),
      tool("Fit", "Fit to the frame", () => this.fit(0.02)),
      tool("Expand", "Expand one more level", () => { this.expand(); this.draw(); this.fit(LEGIBLE); }),
      tool("Collapse", "Collapse to the top", () => { this.open = new Set([0]); this.draw(); this.fit(LEGIBLE); }));
    parent.append(this.box = make("div", { class: "tree" }, this.svg, tools));
    this.view = { x: 0, y: 0, scale: 1 };
    this.listen();
    new ResizeObserver(() => {
      if (this.svg.clientWidth && this.width !== this.svg.clientWidth && this.data) this.frame();
    }).observe(this.svg);
  }

  update(data) {
    const previous = this.data;
    const fresh = data.version !== previous?.version || String(data.lit) !== String(previous.lit);
    this.data = data;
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

  // A small tree is shown whole, in a taller frame if need be. Of a large one, as much is open as can be read at once.
  frame() {
    const { height, lit, unfolded } = this.data, small = this.nodes.get(0).leafCount <= WHOLE_LEAVES;
    this.width = this.svg.clientWidth;
    this.height = this.wantedHeight = Math.min(height, Math.max(innerWidth, 300));
    this.family = getComputedStyle(this.svg).fontFamily;
    this.open = new Set(small || unfolded ? this.nodes.keys() : [0]);
    for (const id of [this.selected, ...lit]) this.openWayTo(id);
    if (!lit.length) this.openWhatFits();
    this.draw();
    if (small) this.height = Math.max(this.height, Math.ceil(this.extent.height) + HEADING + 4);
    this.svg.style.height = `${this.height + 2}px`;
    this.fit(unfolded && !small ? 0.3 : LEGIBLE);
    this.box.classList.toggle("whole", small && this.view.scale === 1);
    const focus = this.nodes.get(lit.at(-1) ?? this.selected), { y, scale } = this.view;
    if (focus && this.extent.height * scale > this.height) this.move(0, this.height / 2 - y - focus.y * scale);
    this.reveal(focus?.id);
  }

  openWhatFits() {
    this.layOut();
    let spare = Math.floor((this.height - HEADING - 4) / ROW.roomy) - this.ends.length;
    const queue = [...this.ends];
    while (queue.length) {
      const node = queue.sort((a, b) => percent(a) - percent(b)).pop();
      if (!node.children.length || (node.id && node.children.length - 1 > spare)) continue;
      spare -= node.children.length - 1;
      this.open.add(node.id);
      queue.push(...node.children);
    }
  }

  openWayTo(id) {
    for (let node = this.nodes.get(id); node?.id; node = this.nodes.get(node.parent)) this.open.add(node.parent);
  }

  expand() {
    this.layOut();
    for (const node of this.visible) if (node.children.length) this.open.add(node.id);
  }

  shownChildren(node) { return this.open.has(node.id) ? node.children : []; }

  // No recursion: trees can be deep.
  layOut() {
    const stack = [[Object.assign(this.nodes.get(0), { depth: 0 }), false]], downwards = [];
    this.visible = [];
    while (stack.length) {
      const [node, isDue] = stack.pop(), children = this.shownChildren(node);
      if (!isDue) this.visible.push(node);
      node.isEnd = !children.length;
      if (isDue || node.isEnd) { downwards.push(node); continue; }
      const steps = children.map((child) => [Object.assign(child, { depth: node.depth + 1 }), false]);
      for (const step of steps.toSpliced(children.length >> 1, 0, [node, true]).reverse()) stack.push(step);
    }
    this.ends = downwards.filter((node) => node.isEnd);
    const room = this.wantedHeight - HEADING - 4;
    // Splits are then dots, with no frame around their words.
    this.isDense = room / this.ends.length < ROW.roomy || this.width < PHONE;
    this.fontSize = this.isDense ? 12.5 : 13.5;
    const width = this.layOutAcross(), extra = (node) => (node.lines.length - 1) * LINE;
    this.row = clamp((room - downwards.reduce((sum, node) => sum + extra(node), 0)) / this.ends.length, ROW.least, ROW.most);
    let y = 0;
    for (const node of downwards) {
      const height = extra(node) + (node.isEnd ? this.row : 0);
      node.y = y + height / 2;
      y += height;
    }
    this.extent = { width, height: y };
  }

  // What gives way, in turn: the words beside the splits' numbers, the indent, those numbers, and conditions on one line.
  layOutAcross() {
    const small = this.font("", 12), full = Math.max(this.width, NARROWEST) - 2 * MARGIN;
    this.nameWidth = clamp(greatest(this.ends.map((node) => measure(this.verdict(node), this.font(600)))), 48, 170);
    this.column = this.width < PHONE ? COLUMNS.phone : COLUMNS.all;
    this.verdictWidth = this.nameWidth + 22 + this.column.bar + this.column.rate + this.column.share;
    const room = full - this.verdictWidth - 8;
    const wrap = (node, width) => {
      const font = this.font(this.isDense && !node.isEnd ? 600 : "");
      node.lines = wrapped(node.condition, width, font);
      node.width = greatest(node.lines.map((line) => measure(line, font))) + 14;
    };
    const note = (worded) => {
      for (const node of this.visible) {
        const named = worded || !node.id, rated = named || this.data.interest === null ? ` ${shortened(node.rated, 110, small)}` : "";
        const facts = [node.rate && node.rate + rated, node.id ? node.share + (named ? " of rows" : "") : node.rows];
        node.note = [...(node.isEnd ? [] : facts), this.data.edited.includes(node.id) && "edited"].filter(Boolean).join(" · ");
        node.noteWidth = node.note ? measure(node.note, small) + 7 : 0;
      }
    };
    const reach = (indent) => greatest(this.visible.map((node) => {
      const parent = this.nodes.get(node.parent);
      node.stem = this.isDense ? 0 : clamp(indent - 22, 6, node.width / 2);
      node.x = node.id ? parent.x + parent.stem + clamp(indent - parent.stem, 8, this.isDense ? 60 : 30) : 0;
      return node.x + node.width + node.noteWidth;
    }));
    for (const node of this.visible) wrap(node, room);
    note(true);
    if (reach(INDENT.roomy) > room) note(false);
    let indent = INDENT.most;
    while (reach(indent) > room && indent > INDENT.least) indent -= 2;
    for (const node of this.visible) {
      if (node.x + node.width + node.noteWidth > room) Object.assign(node, { note: "", noteWidth: 0 });
      if (node.x + node.width > room) wrap(node, Math.max(room - node.x - 14.5, 120));
    }
    this.verdictX = Math.max(reach(indent), room) + 8;
    return this.verdictX + this.verdictWidth;
  }

  font(weight = "", size = this.fontSize) { return `${weight} ${size}px ${this.family}`; }

  verdict(node) {
    if (!node.childCount) return node.title;
    const leaves = `${node.leafCount.toLocaleString("en")} leaves`;
    return this.data.interest === null ? `${node.rated} · ${leaves}` : leaves;
  }

  draw() {
    this.layOut();
    const lit = new Set(this.data.lit), edges = make("g"), litEdges = make("g"), cards = make("g");
    for (const node of this.visible) {
      cards.append(this.card(node, lit));
      if (!node.id) continue;
      const parent = this.nodes.get(node.parent), x = parent.x + parent.stem;
      const bend = Math.min(8, node.x - x), turn = node.y + Math.sign(parent.y - node.y) * bend;
      const d = `M${x} ${parent.y}V${turn}Q${x} ${node.y} ${x + bend} ${node.y}H${node.x}`;
      const thickness = lit.has(node.id) ? 3 : 1 + percent(node) / 32;
      (lit.has(node.id) ? litEdges : edges).append(make("path", { d, class: lit.has(node.id) ? "edge lit" : "edge", "stroke-width": thickness }));
    }
    this.box.classList.toggle("dense", this.isDense);
    this.scene.style.fontSize = `${this.fontSize}px`;
    this.scene.replaceChildren(edges, litEdges, cards);
    const y = HEADING / 2 + 2, right = this.extent.width - 8, { interest } = this.data;
    const rated = shortened(interest === null ? "Its share" : `% ${interest}`, this.verdictWidth - this.column.share - 66, this.font("", 12));
    this.heading.replaceChildren(
      make("rect", { x: -2 * MARGIN, width: this.extent.width + 4 * MARGIN, height: HEADING - 1 }),
      make("text", { x: this.verdictX + 11, y, class: "small" }, "Predicts"),
      make("text", { x: right - this.column.share, y, class: "small number" }, rated),
      make("text", { x: right, y, class: "small number" }, this.column.share ? "Rows" : ""));
    if (this.selected !== null) this.svg.setAttribute("aria-activedescendant", `node-${this.selected}`);
  }

  card(node, lit) {
    const byHand = this.data.edited.includes(node.id);
    const facts = [node.rows, byHand && "edited", `${node.share} of all`, node.rate && `${node.rate} ${node.rated}`];
    const role = node.childCount ? `split on ${node.title}` : `leaf: ${node.title}`, words = (first) => [first, role, ...facts].filter(Boolean).join(", ");
    const classes = ["node", node.id === this.selected && "selected", lit.has(node.id) ? "lit" : lit.size && "dim", byHand && "edited"];
    const extra = (node.lines.length - 1) * LINE, height = Math.min(this.row / 2 + 1, 26) + extra, end = node.width + node.noteWidth;
    const group = make("g", {
      id: `node-${node.id}`, class: classes.filter(Boolean).join(" "), transform: `translate(${node.x} ${node.y})`,
      role: "treeitem", "aria-label": words(node.edge), "aria-level": node.depth + 1, "aria-selected": node.id === this.selected,
      "aria-expanded": node.childCount ? !node.isEnd : undefined, onclick: () => this.dragged || this.select(node.id),
    },
      make("title", {}, words(node.condition)),
      make("rect", { class: "hit", y: 1 - height / 2, width: node.isEnd ? this.verdictX - node.x : end, height: height - 2 }));
    if (node.childCount) group.append(make("rect", { class: "card split", y: -height / 2, width: node.width, height, rx: 6 }));
    if (this.isDense && !node.isEnd) group.append(make("circle", { r: 3.5, fill: this.data.colours[node.label] }));
    group.append(...node.lines.map((line, i) => make("text", { x: 7, y: i * LINE - extra / 2, class: "condition" }, line)));
    if (node.note) group.append(make("text", { x: node.width + 6, class: "small" }, node.note));
    if (node.isEnd) group.append(make("line", { class: "leader", x1: end + 2, x2: this.verdictX - node.x - 3 }), this.verdictCard(node));
    if (node.childCount) {
      const onclick = (event) => { event.stopPropagation(); this.toggle(node); };
      group.append(make("g", { class: node.isEnd ? "fold" : "fold open", transform: "translate(-4 0)", onclick },
        make("circle", { r: 7 }), make("text", {}, node.isEnd ? "+" : "−")));
    }
    return group;
  }

  verdictCard(node) {
    const { colours } = this.data, height = Math.min(this.row - 4, 34), right = this.verdictWidth - 8;
    const shape = { y: -height / 2, width: this.verdictWidth, height, rx: 6 };
    const group = make("g", { transform: `translate(${this.verdictX - node.x} 0)` },
      make("rect", { class: "card verdict", ...shape }),
      make("rect", { ...shape, fill: node.childCount ? "#8a93a0" : colours[node.label], opacity: node.childCount ? 0.12 : 0.22 }),
      make("text", { x: 11, class: node.childCount ? "small" : "title" }, shortened(this.verdict(node), this.nameWidth, this.font(600))),
      make("text", { x: right - this.column.share, class: "title number" }, node.rate),
      make("text", { x: right, class: "small number" }, this.column.share ? node.share : ""));
    let x = this.nameWidth + 18;
    for (const [label, share] of node.bar) {
      group.append(make("rect", { x, y: -4, width: share * this.column.bar, height: 8, fill: colours[label] }));
      x += share * this.column.bar;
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
    if (this.fittingScale() >= 1) this.fit(LEGIBLE);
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
      if (!last || this.box.classList.contains("whole")) return;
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
    this.heading.setAttribute("transform", `translate(${view.x} ${Math.max(view.y - HEADING, 0)}) scale(${view.scale})`);
  }

  zoom(factor, x = this.width / 2, y = this.height / 2) {
    this.box.classList.remove("whole");
    const change = clamp(this.view.scale * factor, 0.02, 3) / this.view.scale;
    this.view.scale *= change;
    this.move((this.view.x - x) * (change - 1), (this.view.y - y) * (change - 1));
  }

  fittingScale() {
    const scale = Math.min((this.width - 2 * MARGIN) / this.extent.width, (this.height - HEADING - 4) / this.extent.height);
    return scale > 0.999 ? 1 : scale;
  }

  fit(smallest) {
    const scale = Math.max(this.fittingScale(), smallest), { width, height } = this.extent, room = this.height - HEADING - 4;
    const top = height * scale > room + 1 ? clamp(room / 2 - this.nodes.get(0).y * scale, room - height * scale, 0) : Math.max(room - height * scale, 0) / 2;
    this.view = { x: Math.max((this.width - width * scale) / 2, MARGIN), y: HEADING + top, scale };
    this.move(0, 0);
  }

  reveal(id) {
    const node = this.nodes.get(id), { x, y, scale } = this.view;
    if (!node) return;
    const left = x + node.x * scale, middle = y + node.y * scale, half = (this.row / 2) * scale;
    this.move(
      clamp(left, MARGIN, this.width - node.width * scale - MARGIN) - left,
      clamp(middle, HEADING + half, this.height - half) - middle);
  }
}

export default (component) => mount(component, TreeViewer);
