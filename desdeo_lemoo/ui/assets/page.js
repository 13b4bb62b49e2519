// Follows the server's state, tells the other parts of changes, and sends the next step.

import "./answer.js";
import "./chart.js";
import "./choice.js";
import "./design.js";
import "./experiments.js";
import "./tolerances.js";
import { aspirationRequest } from "./aspirations.js";
import { $, counted, hint, numberField, valuesOf } from "./controls.js";
import { rankingAction, rankingRequest } from "./ranking.js";
import { act, call, draft, emit, on, run } from "./run.js";
import { duration } from "./status.js";

const CHANGED = "the problem has changed";
const PATIENCE = 10_000; // milliseconds
const typedBudget = draft("budget");
const budgetNote = hint("", "small");
let budget;
let mode = sessionStorage.getItem("mode") ?? "reference";
let timer = 0;
let polls = 0;

async function refresh() {
  clearTimeout(timer);
  const poll = ++polls;
  const reply = await call("state", undefined, AbortSignal.timeout(PATIENCE)).catch((error) => error);
  if (poll !== polls) return;
  timer = setTimeout(refresh, reply.busy ? 300 : 1500);
  run.offline = reply instanceof Error && reply.message;
  if (!run.offline) take(reply);
  emit("status");
}

function take(state) {
  const before = run.state;
  if (before && before.run !== state.run) {
    sessionStorage.setItem(CHANGED, "yes");
    history.replaceState(null, "", location.pathname + location.search);
    return location.reload();
  }
  run.state = state;
  if (!before) buildBudget();
  if (before?.version !== state.version || before.objective_names.length !== state.objective_names.length) emit("version", before);
  showStep();
}

function buildBudget() {
  const name = run.state.batch ? "Size of the batch" : "Budget for this step";
  const fault = (value) => (Number.isInteger(value) && value >= 1 ? "" : "This must be a whole number, from 1.");
  const onChange = () => (typedBudget.set(budget.value()), showStep());
  budget = numberField({ id: "budget", name, optional: true, fault, onChange });
  budget.set(typedBudget.get() ?? run.state.budget);
  budget.node.append(budgetNote);
  $("budget-field").append(budget.node);
  if (!run.state.batch) $("budget").placeholder = "as needed";
}

function showStep() {
  const { spent, total_budget: cap, seconds_each: pace, batch, estimating, stopping } = run.state;
  const next = Math.min(budget.value(), cap === null ? Infinity : Math.max(cap - spent, 0));
  const time = pace && next > 0 ? ` The next step takes about ${duration(pace * next)}.` : "";
  budgetNote.textContent = batch && cap === null ? "" : `${counted(spent, "evaluation")} spent in all${cap ? `, of at most ${cap.toLocaleString("en")}` : ""}.${time}`;
  $("send").textContent = mode === "ranking" ? rankingAction() : batch ? "Suggest experiments" : "Find the best design";
  $("send").classList.toggle("acts", !estimating || stopping);
}

function setMode(name) {
  sessionStorage.setItem("mode", (mode = name));
  for (const each of ["reference", "ranking"]) {
    $(`mode-${each}`).ariaPressed = String(each === mode);
    $(`${each}-part`).hidden = each !== mode;
  }
  if (run.state) showStep();
  emit("mode", mode);
}

async function send() {
  const request = mode === "ranking" ? rankingRequest() : aspirationRequest();
  if (!request || !valuesOf([budget])) return;
  const { path, body, onSent } = request;
  const emptied = run.state.batch || run.state.budget === null ? null : "auto";
  if (await act(path, { ...body, budget: budget.value() ?? emptied, interrupt: true })) onSent?.();
}

for (const name of ["reference", "ranking"]) $(`mode-${name}`).onclick = () => setMode(name);
$("ask-form").onsubmit = (event) => (event.preventDefault(), send());
$("ask-again").onclick = () => ($("ask").scrollIntoView(), $(`mode-${mode}`).focus());
$("to-desdeo").hidden = location.pathname !== "/api/method/lemoo/page"; // there, its GUI's proxy has served this page
on("search", () => (setMode("reference"), send()));
on("refresh", refresh);
if (sessionStorage.getItem(CHANGED)) emit("notice", { text: "The server now has another problem or another run, so this page has started afresh." });
sessionStorage.removeItem(CHANGED);
setMode(mode);
refresh();
