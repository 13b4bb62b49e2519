// The chosen design, and the test of the ranges that it may still need.

import { $, badge, fill } from "./controls.js";
import { act, emit, latestOnly, on, run } from "./run.js";

let takesFocus = false;

/** `faults` are the badges of what the design breaks, or may break as it is built. */
export function choose(number, faults) {
  const send = () => act("choose", { answer: run.answer?.number, number }, () => ((takesFocus = true), ask("choice")));
  if (!faults.length) return send();
  emit("notice", { text: `Design ${number}: ${faults.map(({ text }) => text).join(". ")}.`, remedies: { "Choose it anyway": send }, takesFocus: true });
}

const ask = latestOnly((view) => {
  $("choice").hidden = !view;
  if (!view) return;
  $("choice-badges").replaceChildren(...view.badges.map(badge));
  fill($("choice-text"), view.html);
  if (takesFocus) emit("show", "summary"), $("choice-title").focus();
  takesFocus = false;
});

function offerTests() {
  const { answers, chosen, chosen_design: final, test_evaluations: evaluations, untested } = run.state;
  const latest = answers.at(-1);
  $("choice-test").hidden = !evaluations || chosen !== latest.number || `${final.variables}` !== `${latest.variables}`;
  $("certify").hidden = !evaluations || run.answer?.number !== latest.number || !$("choice-test").hidden;
  $("choice-untested").textContent = `Its ${untested.join(" and ")} are not certified, and evaluations are left to test them.`;
  for (const node of [$("certify"), $("certify-choice")]) {
    node.textContent = `Test the ${untested.join(" and ")} with up to ${evaluations} more evaluations`;
    node.onclick = () => act("certify", { evaluations }, () => $("ranges-title").focus());
  }
}

on("version", () => (offerTests(), ask("choice")));
on("answer", offerTests);
