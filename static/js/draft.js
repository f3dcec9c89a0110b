// Saves what is typed on a review's page, says whether it has been saved, and tries again when it has not.
(() => {
  "use strict";

  const byId = (id) => document.getElementById(id);
  const form = document.querySelector("form[data-draft]");
  const PAUSE_MS = 500;
  const LONGEST_WAIT_MS = 10_000;
  const FAULTS = {
    passing: "Trying again. Keep this page open.",
    signedOut: "You have been signed out. Copy what you need, then reload the page.",
    refused: "The review has moved on. Copy what you need, then reload the page.",
    tooLarge: "It is too long. Shorten it.",
  };

  // Changes are counted, because the reply to one save may arrive after more has been typed.
  let made = 0;
  let saved = 0;
  let fault = "";
  let failures = 0;
  let timer = 0;
  let sending = false;
  let leaving = false;

  const body = () => new URLSearchParams([...new FormData(form)].filter(([, value]) => typeof value === "string"));

  function show() {
    const state = fault ? "draft not saved" : saved === made ? "draft saved" : "saving…";
    if (byId("saved")) byId("saved").textContent = state;
    if (byId("unsaved-why").textContent !== fault) byId("unsaved-why").textContent = fault;
    byId("unsaved").hidden = !fault;
  }

  function saveIn(ms) {
    clearTimeout(timer);
    timer = setTimeout(save, ms);
  }

  // Returns what went wrong, or "".
  async function send() {
    try {
      const options = { method: "POST", body: body(), redirect: "manual", signal: AbortSignal.timeout(LONGEST_WAIT_MS) };
      const reply = await fetch(form.dataset.draft, options);
      if (reply.type === "opaqueredirect" || reply.status === 403) return FAULTS.signedOut;
      if (reply.status === 404 || reply.status === 409) return FAULTS.refused;
      if (reply.status === 413) return FAULTS.tooLarge;
      if (!reply.ok) return FAULTS.passing;
      const previews = new DOMParser().parseFromString(await reply.text(), "text/html").body.children;
      for (const preview of previews) byId(preview.id)?.replaceChildren(...preview.childNodes);
      return "";
    } catch {
      return FAULTS.passing;
    }
  }

  async function save() {
    if (sending || leaving) return; // A submission carries the draft itself.
    const sent = made;
    sending = true;
    const result = await send();
    sending = false;
    if (leaving) return;
    fault = result;
    failures = fault ? failures + 1 : 0;
    if (!fault) saved = sent;
    if (fault === FAULTS.passing) saveIn(Math.min(PAUSE_MS * 2 ** failures, LONGEST_WAIT_MS));
    else if (sent !== made) saveIn(PAUSE_MS);
    show();
  }

  // The comment and the side forms belong to the form without being inside it.
  document.addEventListener("input", ({ target }) => {
    if (target.form !== form) return;
    made += 1;
    leaving = false; // Still here, so the submission was stopped.
    saveIn(PAUSE_MS);
    show();
  });

  // Enter in a one-line field would send the form and load the page again. It goes to the next field instead.
  document.addEventListener("keydown", (event) => {
    const { target, key, ctrlKey, metaKey } = event;
    if (key !== "Enter" || ctrlKey || metaKey || target.form !== form || !target.matches("input:not([type=file])")) return;
    event.preventDefault();
    const fields = [...form.elements].filter((field) => field.matches("input, select, textarea") && field.checkVisibility());
    if (!target.matches("[type=radio], [type=checkbox]")) fields[fields.indexOf(target) + 1]?.focus();
  });

  // On the window, to see whether anything has stopped it.
  addEventListener("submit", (event) => { if (event.target === form && !event.defaultPrevented) leaving = true; });
  addEventListener("pageshow", () => { leaving = false; });
  addEventListener("beforeunload", (event) => { if (fault === FAULTS.passing && !leaving) event.preventDefault(); });
  // Saving waits for a pause in the typing, and someone who leaves at once never makes one.
  addEventListener("pagehide", () => { if (!leaving && saved !== made) navigator.sendBeacon(form.dataset.draft, body()); });
})();
