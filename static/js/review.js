// A held review: the claim's clock, and renewing it while the reviewer works.
(() => {
  "use strict";

  const byId = (id) => document.getElementById(id);
  const form = byId("decision");
  const clock = byId("clock");
  const LOOK_EVERY_MS = 4000;

  let longest = Number(clock.dataset.seconds);
  let endsAt = Date.now() + longest * 1000;
  let renewedAt = 0;
  let lost = "";
  let leaving = false;

  function show() {
    const left = Math.max(0, Math.round((endsAt - Date.now()) / 1000));
    clock.textContent = lost ? "No longer yours" : `Yours for ${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    byId("ending").hidden = Boolean(lost) || left > Math.min(120, longest / 2);
  }

  async function pulse(options) {
    if (leaving) return;
    try {
      const reply = await fetch(clock.dataset.url, options);
      if (leaving) return;
      // Signed out, or the review has moved to another team.
      const gone = reply.redirected || (reply.status >= 400 && reply.status < 500);
      const state = gone ? { seconds_left: 0, lost: "You no longer hold this review. Reload the page." } : await reply.json();
      longest = Math.max(longest, state.seconds_left);
      endsAt = Date.now() + state.seconds_left * 1000;
      if (state.lost !== lost) byId("lost").innerHTML = lost = state.lost;
      byId("lost").hidden = !lost;
      // They may have let go of it and claimed it again in another tab.
      for (const [name, token] of Object.entries(state.claims ?? {})) if (form.elements[name]) form.elements[name].value = token;
      byId("offline").hidden = true;
    } catch {
      byId("offline").hidden = leaving;
    }
    show();
  }

  // Only a person's own doing renews the claim. The timer below merely looks.
  function renew() {
    if (lost || Date.now() - renewedAt < Math.min(20, longest / 5) * 1000) return;
    renewedAt = Date.now();
    const body = new URLSearchParams({ claim: form.claim.value, csrfmiddlewaretoken: form.csrfmiddlewaretoken.value });
    pulse({ method: "POST", body });
  }

  // Screen readers and voice control click with neither a key nor a pointer.
  for (const name of ["keydown", "pointerdown", "click", "input", "wheel"]) document.addEventListener(name, renew, { passive: true });
  form.addEventListener("submit", () => { leaving = true; });
  addEventListener("pageshow", () => { leaving = false; });
  // A hidden tab's timers are slowed, and its claim may have been taken again in another.
  addEventListener("focus", () => pulse());
  setInterval(pulse, LOOK_EVERY_MS);
  setInterval(show, 1000);
  show();

  function count() {
    const checks = form.querySelectorAll(".check");
    if (checks.length) byId("answered").textContent = `${form.querySelectorAll(".check :checked").length} of ${checks.length}`;
  }
  count();

  form.addEventListener("input", ({ target }) => {
    // What was wrong with a field says nothing about what it holds now.
    target.removeAttribute("aria-invalid");
    target.closest(".field")?.querySelector(".fault")?.remove();
    count();
  });
  document.addEventListener("input", () => { leaving = false; }); // Still here, so the submission was stopped.

  byId("problems")?.addEventListener("click", (event) => {
    const target = event.target.hash && byId(decodeURIComponent(event.target.hash.slice(1)));
    if (!target || target.closest(".menu")) return; // Following the link opens its menu.
    event.preventDefault();
    (target.querySelector("input, select, textarea") ?? target).focus();
  });
})();
