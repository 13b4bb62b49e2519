// What if: any design, with its results or their prediction. They are asked for anew whenever an input changes.

import { mark } from "./chart.js";
import { choose } from "./choice.js";
import { $, badge, fill, listField, numberField, short, titled, valuesOf } from "./controls.js";
import { act, draft, emit, latestOnly, on, run } from "./run.js";

const typed = draft("design");
let fields = [];
let built = null;
let view = null;

const isOpen = () => !$("panel-design").hidden;
const answerDesign = () => run.answer?.offers[0].design.variables;

function field(variable, j) {
  const { lower, upper, integer, log, levels, follows_from: equality } = variable;
  const common = { id: `variable-${j}`, name: titled(variable), onChange: changed };
  const fault = (value) =>
    value < lower || value > upper ? `This must be from ${short(lower)} to ${short(upper)}.` : integer && !Number.isInteger(value) ? "This must be a whole number." : "";
  if (equality) {
    const derived = numberField({ ...common, note: `follows from ${equality}` });
    derived.box.readOnly = true;
    return derived;
  }
  if (levels) return listField({ ...variable, ...common });
  const made = numberField({ ...common, fault, note: variable.note });
  made.span({ from: lower, to: upper, labels: [short(lower), short(upper)], log, integer });
  return made;
}

function put(design) {
  fields.forEach((each, j) => each.set(design[j]));
  changed();
}

function changed() {
  typed.set({ answer: run.answer?.number, design: fields.map((each) => each.value()) });
  preview();
}

function preview() {
  view = null;
  if (!isOpen()) return ask(), mark({ opened: null });
  $("design-result").classList.add("stale");
  $("choose-opened").disabled = true;
  if (fields.filter((each) => !each.check()).length) return ask(), fail(new Error("Correct the marked value to see this design."));
  ask("preview/design", { design: fields.map((each) => each.value()), answer: run.answer?.number });
}

function show(reply) {
  view = reply;
  const number = reply.design?.number;
  $("design-result").classList.remove("stale");
  $("design-badges").replaceChildren(...reply.badges.map(badge));
  fill($("design-text"), reply.html);
  run.state.variables.forEach((variable, j) => variable.follows_from && reply.variables && fields[j].set(reply.variables[j]));
  const isChosen = Boolean(number) && run.state.chosen_design?.number === number;
  Object.assign($("choose-opened"), { hidden: !number, disabled: isChosen, textContent: `${isChosen ? "You chose" : "Choose"} design ${number}` });
  $("evaluate").hidden = Boolean(run.state.batch) || (Boolean(number) && !reply.design.uncertainty);
  $("evaluate").textContent = number ? "Evaluate it again" : "Evaluate this design";
  mark({ opened: reply.design });
  emit("opened", reply.variables);
}

function fail(error) {
  show({ badges: [], html: "", design: null });
  $("design-text").textContent = error.message;
}

const ask = latestOnly(show, fail);

function update() {
  const { variables, baseline } = run.state;
  if (built !== JSON.stringify(variables)) {
    built = JSON.stringify(variables);
    fields = variables.map(field);
    $("variables").replaceChildren(...fields.map(({ node }) => node));
    const start = typed.get()?.design ?? baseline?.variables ?? variables.map(({ lower }) => lower);
    fields.forEach((each, j) => each.set(start[j]));
  }
  preview();
}

on("version", update);
on("tab", () => fields.length && preview());
on("answer", (isOther) => isOther && typed.get()?.answer !== run.answer.number && put(answerDesign()));
on("open", (design) => {
  emit("show", "design");
  put(design);
  $("tabs").querySelector("[data-tab=design]").focus();
});
$("reset").onclick = () => put(answerDesign());
$("choose-opened").onclick = () => choose(view.design.number, view.faults);
$("design-form").onsubmit = (event) => {
  event.preventDefault();
  const design = valuesOf(fields);
  if (design && run.answer && !$("evaluate").hidden) act("what-if", { answer: run.answer.number, design }, () => $("design-result").focus());
};
