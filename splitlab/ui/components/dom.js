// Shared by every component. Text only ever enters the page as text nodes.
const SVG_TAGS = new Set(["svg", "g", "rect", "path", "text", "circle", "line", "title"]);

function make(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

// Streamlit calls a component again whenever its data changes; the instance outlives those calls.
const instances = new WeakMap();
function mount(component, Kind) {
  if (!instances.has(component.parentElement)) instances.set(component.parentElement, new Kind(component.parentElement));
  const instance = instances.get(component.parentElement);
  instance.send = component.setTriggerValue;
  instance.keep = component.setStateValue;
  instance.update(component.data);
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
