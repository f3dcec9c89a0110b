// A comment's conveniences: putting in a mention, and refusing a file that is too large.
(() => {
  "use strict";

  const byId = (id) => document.getElementById(id);

  byId("mentions")?.addEventListener("click", ({ target }) => {
    if (!target.dataset.mention) return;
    const box = byId("note_comment");
    const gap = /\S$/.test(box.value.slice(0, box.selectionStart)) ? " " : "";
    box.focus();
    box.setRangeText(`${gap}${target.dataset.mention} `, box.selectionStart, box.selectionEnd, "end");
    box.dispatchEvent(new Event("input", { bubbles: true }));
  });

  // The server would refuse it too, but only once it had all been sent.
  byId("file")?.addEventListener("change", ({ target }) => {
    const isTooLarge = target.files[0]?.size > Number(target.dataset.most);
    byId("file-fault").hidden = !isTooLarge;
    if (isTooLarge) target.value = "";
  });
})();
