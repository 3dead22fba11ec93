// The buttons are in a table of the page itself, which is redrawn without this component.
export default ({ data, setTriggerValue }) => {
  const listen = ({ target }) => {
    const button = target.closest?.("button[data-table]");
    if (button?.dataset.table === data.table) setTriggerValue("press", button.value);
  };
  document.addEventListener("click", listen);
  return () => document.removeEventListener("click", listen);
};
