// How many built units of the opened design would work, with the problem's tolerances or others.

import { $, element, fill, titled } from "./controls.js";
import { act, emit, on, run } from "./run.js";

let names = [];
let boxes = null;
let design;
let asked = null;

const scatter = () => Object.fromEntries(boxes.map((box, j) => [names[j], box.value.trim() || "0"]));
const question = () => JSON.stringify([design, scatter()]);

/** A result is shown only beside the design and the tolerances that it is for. */
function show() {
  const found = run.state.assessment;
  fill($("assessment"), found && asked === question() && `${found.design}` === `${design}` ? found.html : "");
}

function assess(evaluations) {
  const sent = question();
  if (design) act("assess", { design, scatter: scatter(), evaluations }, () => ((asked = sent), show(), $("assessment").focus()));
}

on("version", () => {
  const { variables, unit_evaluations: evaluations } = run.state;
  const numbers = variables.filter((variable) => variable.scatter !== null);
  document.body.classList.toggle("scattered", numbers.some((variable) => variable.scatter));
  Object.assign($("test-units"), { hidden: !evaluations, textContent: `Test units with ${evaluations} evaluations`, onclick: () => assess(evaluations) });
  $("tolerances").hidden = $("try-tolerances").hidden = !numbers.length;
  if (boxes) return;
  names = numbers.map(({ name }) => name);
  boxes = numbers.map(({ scatter: value }, j) => element("input", { type: "text", id: `scatter-${j}`, value, autocomplete: "off", oninput: show }));
  $("scatters").append(...boxes.map((box, j) => element("div", { className: "field" }, element("label", { htmlFor: box.id }, `Scatter of ${titled(numbers[j])}`), box)));
});
on("opened", (variables) => ((design = variables), boxes && show()));
$("tolerances-form").onsubmit = (event) => (event.preventDefault(), assess(0));
$("try-tolerances").onclick = () => {
  emit("open", run.answer.offers[0].design.variables);
  $("tolerances").open = true;
  boxes[0].focus();
};
