// A press on an option or a step takes the focus away from the answer. On a first visit, the field can come late.
export default () => {
  const focus = () => {
    const field = document.querySelector(".st-key-practice-answer input");
    if (!field) return;
    field.focus({ preventScroll: true });
    observer.disconnect();
  };
  const observer = new MutationObserver(focus);
  observer.observe(document.body, { childList: true, subtree: true });
  focus();
  return () => observer.disconnect();
};
