// Whatever scrolls sideways must be within the keyboard's reach.
addEventListener("DOMContentLoaded", () => {
  const boxes = "article :is(pre, .table-wrapper, .math-wrapper, .output.text_html, mjx-container[display])";
  const mark = (box) => { if (box.scrollWidth > box.clientWidth) box.tabIndex = 0; };
  const sizes = new ResizeObserver((changes) => changes.forEach((change) => mark(change.target)));
  document.querySelectorAll(boxes).forEach((box) => sizes.observe(box));
});

// MyST-NB labels every collapsed cell "Toggle hidden content", which hides its visible text from
// screen readers and voice control.
document.addEventListener("DOMContentLoaded", () => {
  for (const summary of document.querySelectorAll("summary[aria-label]")) {
    summary.removeAttribute("aria-label");
  }
});
