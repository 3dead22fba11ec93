// Work on an upload stays in this tab, out of the address and the browser's history.
export default ({ data, setTriggerValue }) => {
  const key = (name) => `splitlab-${name}`;
  if (data.recall) setTriggerValue("recall", data.recall.map((name) => sessionStorage.getItem(key(name)) ?? ""));
  else sessionStorage.setItem(key(data.name), data.text);
};
