// Says how many of the console's reviews are chosen, and keeps "Choose all" in step with them.
(() => {
  const all = document.querySelector("input[data-all]");
  if (!all) return;
  const boxes = [...all.form.querySelectorAll(`[name="${all.dataset.all}"]`)];

  function show() {
    const chosen = boxes.filter((box) => box.checked).length;
    all.checked = chosen === boxes.length;
    all.indeterminate = chosen > 0 && !all.checked;
    document.getElementById("chosen-count").textContent = `${chosen} of ${boxes.length} chosen`;
  }

  all.form.addEventListener("change", show);
  show();
})();
