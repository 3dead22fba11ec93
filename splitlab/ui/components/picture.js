// A preview of an SVG picture, and a button that saves it as PNG. The browser draws it, so every script has its font.
const LONGEST_SIDE = 16000;
const MOST_PIXELS = 64e6;

class Picture {
  constructor(parent) {
    this.image = make("img", { alt: "Preview of the picture" });
    this.button = make("button", { class: "plain", onclick: () => this.save() });
    parent.append(make("div", { class: "picture" }, this.button, make("div", {}, this.image)));
  }

  update({ svg, name }) {
    this.name = name;
    this.button.textContent = `Download ${name}`;
    this.image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  }

  async save() {
    await this.image.decode();
    const { naturalWidth: width, naturalHeight: height } = this.image;
    const scale = Math.min(2, LONGEST_SIDE / Math.max(width, height), Math.sqrt(MOST_PIXELS / (width * height)));
    const canvas = make("canvas", { width: Math.round(width * scale), height: Math.round(height * scale) });
    canvas.getContext("2d").drawImage(this.image, 0, 0, canvas.width, canvas.height);
    make("a", { href: canvas.toDataURL("image/png"), download: this.name }).click();
  }
}

export default (component) => mount(component, Picture);
