// Mends three things for the whole page: clicks that outrun the server, double clicks, and the Back button.
const BUTTONS = '[data-testid="stButton"] button, [data-testid="stDownloadButton"] button';
const REPEATABLE = ".st-key-undo, .st-key-redo";
const FIELDS = 'input:not([role="combobox"], [type="checkbox"], [type="radio"], [type="range"], [type="file"]), textarea';
// Time for a field to send its text once it is left, and for the server to say that it is running.
const ROUND_TRIP_MS = 400;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const isIdle = () => Boolean(document.querySelector('[data-test-script-state="notRunning"]'));
async function until(condition) { while (!condition()) await pause(20); }

class Guard {
  constructor() {
    const listen = (type, listener) => document.addEventListener(type, listener, true);
    listen("click", (event) => this.click(event));
    listen("input", (event) => { if (event.target.matches(FIELDS)) this.typing = event; });
    listen("focusout", () => this.leaveField());
    listen("keydown", (event) => {
      if (event.key !== "Enter") return;
      if (event.repeat && this.actsOnce(event.target.closest(BUTTONS))) event.preventDefault();
      this.leaveField();
    });

    // Streamlit adds an entry to the history for each change of the address's settings. Only a new page deserves one.
    const push = history.pushState.bind(history);
    history.pushState = (state, title, url) =>
      new URL(url, location.href).pathname === location.pathname ? history.replaceState(state, title, url) : push(state, title, url);
  }

  actsOnce(button) { return Boolean(button) && !button.closest(REPEATABLE); }

  async leaveField() {
    const { typing } = this;
    if (!typing) return;
    await pause(ROUND_TRIP_MS);
    await until(isIdle);
    if (this.typing === typing) this.typing = undefined;
  }

  click(event) {
    if (!event.isTrusted) return;
    const button = event.target.closest(BUTTONS), stop = () => { event.preventDefault(); event.stopPropagation(); };
    // By the second click of a double click, another control may have taken the button's place.
    if (event.detail > 1 && this.acted) return stop();
    this.acted = this.actsOnce(button);
    if (this.acted && (this.typing || button.closest('[data-testid="stDownloadButton"]'))) {
      stop();
      this.clickWhenCurrent(button);
    }
  }

  // A button acts on the settings of the run that drew it, so wait for a run that has seen all that came before the click.
  async clickWhenCurrent(button) {
    const label = button.textContent, page = location.pathname;
    const namesakes = () => [...document.querySelectorAll(BUTTONS)].filter((other) => other.textContent === label && other.checkVisibility());
    const place = namesakes().indexOf(button), current = () => namesakes()[place];
    button.setAttribute("aria-busy", "true");
    const isDrawn = () => isIdle() || current()?.closest('[data-stale="false"]');
    // Asking stops a run, which would lose a change that it has not yet applied.
    if (this.typing) await pause(ROUND_TRIP_MS);
    await until(isDrawn);
    this.keep("ask", (this.asked = String(Math.random())));
    await until(() => this.heard === this.asked || location.pathname !== page);
    await until(isDrawn);
    button.removeAttribute("aria-busy");
    if (location.pathname === page) current()?.click();
  }
}

export default ({ data, setStateValue }) => {
  window.splitlabGuard ??= new Guard();
  Object.assign(window.splitlabGuard, { keep: setStateValue, heard: data.heard });
};
