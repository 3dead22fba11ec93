// Settings for an upload stay in this tab, out of the address and the browser's history.
const KEY = "splitlab-workspace";

export default ({ data, setTriggerValue }) => {
  if (data.token === null) setTriggerValue("recall", sessionStorage.getItem(KEY) ?? "none");
  else sessionStorage.setItem(KEY, data.token);
};
