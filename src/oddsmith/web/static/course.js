// As a step's form changes, the server works it out again and the parts marked data-live are
// swapped in. So the sums are the product's own, and the address always holds the learner's work.
const form = document.querySelector("#step");
const address = () => `${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`;
let isBusy = false;
let saving;

function swap(fresh, selector, change) {
  const replacements = fresh.querySelectorAll(selector);
  document.querySelectorAll(selector).forEach((part, at) => change(part, replacements[at]));
}

async function show(wanted) {
  const reply = await fetch(wanted);
  if (!reply.ok) throw new Error(reply.statusText);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  swap(fresh, "[data-live]", (part, next) => {
    // A screen reader would repeat a part that was replaced by its equal.
    if (!part.isEqualNode(next)) part.replaceChildren(...next.childNodes);
  });
  swap(fresh, "[data-chart]", (chart, next) => (chart.dataset.chart = next.dataset.chart));
  window.draw?.();
}

// One request at a time, so that a dragged slider builds no queue.
form.addEventListener("input", async () => {
  if (isBusy) return;
  isBusy = true;
  try {
    let shown;
    while (shown !== address()) await show((shown = address()));
  } catch {
    form.submit(); // the browser then shows what went wrong
  }
  isBusy = false;
});

// Browsers ignore a page that changes its address too often.
form.addEventListener("input", () => {
  clearTimeout(saving);
  saving = setTimeout(() => history.replaceState(null, "", address()), 150);
});
