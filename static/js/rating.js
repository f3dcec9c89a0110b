// Rating a proposal: while the form has the focus, a digit rates one criterion and moves on to the next.
(() => {
  "use strict";

  const form = document.getElementById("rating");
  const criteria = [...form.querySelectorAll("fieldset")];

  form.addEventListener("keydown", (event) => {
    const criterion = event.target.closest("fieldset");
    if (!criterion || !/^[1-5]$/.test(event.key) || event.repeat) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    criterion.querySelector(`[value="${event.key}"]`).checked = true;
    (criteria[criteria.indexOf(criterion) + 1] ?? form.querySelector(".primary")).focus();
  });

  // Only where the form stands beside the proposal. Below it, the focus would skip what is to be read.
  const isBeside = getComputedStyle(form).position === "sticky";
  if (isBeside && !document.getElementById("problems")) criteria[0].focus({ preventScroll: true });
})();
