// The rule editor: each condition offers only the tests and the values that suit its fact.
(() => {
  "use strict";

  const MONEY = { example: "£500 or 500 USD" };
  const YES_OR_NO = { example: "yes or no", list: "values-yes" };
  const VALUES = {
    action: { example: "its name", list: "values-action" },
    amount: MONEY,
    total: MONEY,
    counterparty_total: MONEY,
    currency: { example: "GBP" },
    mark: { example: "differs", list: "values-mark" },
    duplicate: YES_OR_NO,
    first_time: YES_OR_NO,
    risk: { example: "high", list: "values-risk" },
    confidence: { example: "90%" },
    score: { example: "1 to 5" },
  };

  function suit(row) {
    const field = (name) => row.querySelector(`[name$="-${name}"]`);
    const fact = field("fact").value;
    const test = field("operator");
    const value = field("value");
    const tests = JSON.parse(field("fact").dataset.tests)[fact];
    for (const option of test.options) {
      option.hidden = option.disabled = Boolean(tests && option.value && !tests.includes(option.value));
    }
    if (test.selectedOptions[0].disabled) test.value = "";
    if (tests?.length === 1) test.value = tests[0];
    value.placeholder = VALUES[fact]?.example ?? (test.value.includes("match") ? "drop|truncate" : "");
    value.setAttribute("list", VALUES[fact]?.list ?? "");
    field("argument").placeholder = { mark: "any", score: "a criterion" }[fact] ?? "its name";
    field("argument").setAttribute("list", fact === "score" ? "criteria" : "arguments");
  }

  for (const row of document.querySelectorAll(".cells.when")) {
    suit(row);
    row.addEventListener("change", () => suit(row));
  }
})();
