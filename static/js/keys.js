// Working a held review by keyboard. A key answers or chooses, and moves the focus on. Only a button sends.
(() => {
  "use strict";

  const form = document.getElementById("decision");
  const ANSWERS = { y: "yes", n: "no", x: "na" };
  const DECISIONS = { a: "approve", e: "edit", r: "reject", s: "respond" };
  const TYPED_IN = "textarea, select, input:not([type=radio], [type=checkbox])";
  const areKeysOn = () => localStorage.getItem("shortcuts") !== "off";
  form.classList.toggle("has-keys", areKeysOn());

  const all = (selector) => [...form.querySelectorAll(selector)];
  const openCheck = () => all(".check").find((check) => !check.querySelector(":checked"));
  const openCall = () => all(".call.held").find((call) => !call.querySelector(".kinds :checked"));
  const needsChecks = () => form.querySelector(".kinds :checked:not([value=reject])");

  function moveOn(next) {
    const send = document.getElementById("send");
    // Approving is blocked by a "no", so the choice is offered again.
    (next || (send.checkVisibility() ? send : all(".call.held")[0])).focus();
  }

  const afterACall = () => moveOn(openCall() || (needsChecks() && openCheck()));

  function tick(radio) {
    if (!radio || radio.disabled) return false;
    radio.click();
    return true;
  }

  function answer(value, from) {
    const check = from.closest(".check") || openCheck();
    if (tick(check?.querySelector(`[value="${value}"]`))) moveOn(openCheck() || openCall());
  }

  function choose(value, from) {
    const calls = all(".call.held");
    const call = from.closest(".call.held") || openCall() || (calls.length === 1 && calls[0]);
    if (!call || !tick(call.querySelector(`.kinds [value="${value}"]`))) return;
    if (value === "approve") return afterACall();
    const fields = call.querySelectorAll(`[data-for="${value}"] :is(input, select, textarea)`);
    const first = [...fields].find((field) => field.checkVisibility());
    first?.focus();
    if (first?.matches("[type=text]")) first.select(); // As Tab does. Otherwise new digits go before the old amount.
  }

  function pickReply(menu, number) {
    if (number >= menu.options.length) return;
    menu.selectedIndex = number;
    menu.dispatchEvent(new Event("input", { bubbles: true }));
    afterACall();
  }

  function actionFor({ target, key, ctrlKey, metaKey, altKey, repeat }) {
    if (target.closest(".menu") || altKey || repeat) return null;
    if (ctrlKey || metaKey) return key === "Enter" && target.closest(".call.held") ? afterACall : null;
    if (!areKeysOn()) return null;
    if (target.matches(".replies") && /^[1-9]$/.test(key)) return () => pickReply(target, Number(key));
    if (target.matches(TYPED_IN)) return null;
    if (Object.hasOwn(ANSWERS, key)) return () => answer(ANSWERS[key], target);
    return Object.hasOwn(DECISIONS, key) ? () => choose(DECISIONS[key], target) : null;
  }

  document.addEventListener("keydown", (event) => {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
})();
