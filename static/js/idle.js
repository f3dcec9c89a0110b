// The idle timeout: count reading and typing as activity, warn before the end, and clear the screen after it.
(() => {
  "use strict";

  const warning = document.getElementById("idle");
  const whole = Number(warning.dataset.seconds) * 1000;
  const WARN_MS = Math.min(120_000, whole / 2);
  const QUIET_MS = Math.min(30_000, whole / 4);

  let endsAt = Date.now() + whole;
  let toldAt = Date.now();
  let askedAt = 0;

  // The server has the last word, since another tab may be in use.
  async function ask(options) {
    askedAt = Date.now();
    try {
      const reply = await fetch(warning.action, { ...options, redirect: "manual" });
      if (reply.type === "opaqueredirect") {
        location.assign(`${warning.dataset.signIn}?next=${encodeURIComponent(location.pathname + location.search)}`);
        return;
      }
      endsAt = Date.now() + (await reply.json()).seconds_left * 1000;
    } catch {
      // Out of reach. The next look tries again.
    }
    warning.hidden = endsAt - Date.now() > WARN_MS;
  }

  function tell() {
    if (Date.now() - toldAt < (warning.hidden ? QUIET_MS : 1000)) return;
    toldAt = Date.now();
    ask({ method: "POST", body: new URLSearchParams(new FormData(warning)) });
  }

  for (const name of ["keydown", "click", "input", "wheel"]) document.addEventListener(name, tell, { passive: true });
  setInterval(() => {
    if (endsAt - Date.now() < WARN_MS && Date.now() - askedAt > 5000) ask();
  }, 1000);
})();
