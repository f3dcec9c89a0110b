// What every page gains from script: shortcuts, considerate live refresh, and guards on forms.
(() => {
  "use strict";

  const byId = (id) => document.getElementById(id);
  const shortcutsOn = () => localStorage.getItem("shortcuts") !== "off";

  document.addEventListener("keydown", (event) => {
    const typing = event.target.closest("input:not([type=radio], [type=checkbox]), textarea, select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || event.repeat || !shortcutsOn()) return;
    const target = [...document.querySelectorAll("[data-key]")].find((element) => element.dataset.key === event.key);
    if (!target) return;
    event.preventDefault();
    if (target.matches("button, a, [type=checkbox]")) target.click();
    else target.focus();
  });

  // This page answers a form. Marked as an ordinary one, going back to it or reloading it asks nothing and sends nothing.
  if ("posted" in document.body.dataset) history.replaceState(null, "", location.href);

  const shortcuts = byId("shortcuts");
  if (shortcuts) {
    shortcuts.checked = shortcutsOn();
    shortcuts.addEventListener("change", () => localStorage.setItem("shortcuts", shortcuts.checked ? "on" : "off"));
  }

  document.querySelector("input[data-all]")?.addEventListener("change", ({ target }) => {
    for (const box of target.form.querySelectorAll(`[name="${target.dataset.all}"]`)) box.checked = target.checked;
  });

  // The server copes with a form sent twice; this only spares it the trouble.
  let sentAt = 0;
  document.addEventListener("submit", (event) => {
    if (event.target.method !== "post") return;
    if (Date.now() - sentAt < 1500) event.preventDefault();
    else sentAt = Date.now();
  });

  let paused = false;
  let updatedAt = Date.now();

  byId("pause")?.addEventListener("click", (event) => {
    paused = !paused;
    event.target.textContent = event.target.textContent.replace(/Pause|Resume/, paused ? "Resume" : "Pause");
  });

  document.addEventListener("htmx:beforeRequest", (event) => {
    const region = event.detail.elt;
    if (!region.matches("[data-live]")) return;
    // htmx gives focus back only to an element with an id. Never pull anything else from under the reader.
    const focused = region.querySelector(":focus-visible:not([id]), .menu[open]");
    if (paused || document.hidden || focused) event.preventDefault();
  });

  document.addEventListener("htmx:oobBeforeSwap", (event) => {
    if (event.detail.target.open || event.detail.target.querySelector(".menu[open]")) event.preventDefault();
  });

  document.addEventListener("htmx:afterRequest", (event) => {
    const status = event.detail.xhr.status;
    if (status) byId("offline").hidden = status < 500;
    if (event.detail.successful) updatedAt = Date.now();
  });
  document.addEventListener("htmx:sendError", () => { byId("offline").hidden = false; });

  if (byId("updated")) {
    setInterval(() => {
      const seconds = Math.round((Date.now() - updatedAt) / 1000);
      byId("updated").textContent = `Updated ${seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`} ago`;
    }, 1000);
  }
})();
