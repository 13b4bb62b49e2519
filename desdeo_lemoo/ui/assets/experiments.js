// A laboratory's table of all experiments, whose results are typed, uploaded, corrected and withdrawn here.

import { aspirationRequest } from "./aspirations.js";
import { $, badge, button, counted, element, outputTitle, table } from "./controls.js";
import { act, draft, emit, latestOnly, on, run } from "./run.js";

const MOST_FILE_BYTES = 70_000; // in base 64, this fits the server's limit on a request
const KINDS = { waiting: "warn", done: "plain", failed: "bad", withdrawn: "plain" };
// By experiment and column, the cells that are not sent yet. They may be a week's work, so all tabs share and keep them.
const typed = draft("experiments", localStorage);
let experiments = [];
let isLoaded = false;

const unsent = (number) => typed.get()?.[number] ?? {};
const cellsOf = ({ number, cells }) => cells.map((cell, j) => unsent(number)[j] ?? cell);
const hasResult = (cells) => cells.slice(run.state.batch.inputs.length).some((cell) => cell.trim());
const boxOf = (number, j) => $(`cell-${number}-${j}`);

function note(number, j, text) {
  const row = { ...unsent(number), [j]: text };
  typed.set({ ...typed.get(), [number]: Object.values(row).some((cell) => cell !== undefined) ? row : undefined });
}

function markUnsent() {
  const all = typed.get() ?? {};
  for (const { number, cells } of experiments) {
    cells.forEach((cell, j) => {
      const [box, text] = [boxOf(number, j), all[number]?.[j] ?? cell];
      if (box.value !== text) box.value = text;
      box.classList.toggle("unsent", text !== cell);
      box.title = text !== cell && cell ? `Until you send this, the value is ${cell}.` : "";
    });
  }
  const count = experiments.filter(({ number, cells }) => cells.some((cell, j) => (all[number]?.[j] ?? cell) !== cell)).length;
  $("unsent").textContent = count ? `${counted(count, "row")} with changes that are not sent yet` : "";
}

function row(experiment, titles) {
  const { number, state, cells } = experiment;
  const box = (title, j) => {
    const oninput = ({ target }) => (note(number, j, target.value === cells[j] ? undefined : target.value), markUnsent());
    const className = j < run.state.batch.inputs.length ? "made" : "result";
    return element("input", { type: "text", id: `cell-${number}-${j}`, className, autocomplete: "off", ariaLabel: `${title} of experiment ${number}`, oninput });
  };
  const [verb, action] = state === "withdrawn" ? ["Restore", () => send([experiment])] : ["Withdraw", () => change({ withdraw: [number] })];
  const options = { id: `action-${number}`, className: "acts", ariaLabel: `${verb} experiment ${number}`, hidden: state === "withdrawn" && !hasResult(cells) };
  return [`${number}`, ...titles.map(box), element("div", { className: `bar ${state}` }, badge({ text: state, kind: KINDS[state] }), button(verb, action, options))];
}

const ask = latestOnly((reply) => {
  const { batch } = run.state;
  const known = experiments.at(-1)?.number ?? 0;
  const waiting = (experiments = reply).filter(({ state }) => state === "waiting");
  const results = experiments.filter(({ state }) => state === "done").length;
  const titles = batch.columns.map((name, j) => batch.inputs[j] ?? outputTitle(run.state, name));
  const { id, selectionStart, selectionEnd } = document.activeElement;
  $("experiments-table").replaceChildren(table(["No.", ...titles, "State"], experiments.map((each) => row(each, titles))));
  markUnsent();
  if (/^(cell|action)-/.test(id)) $(id).focus({ preventScroll: true }), $(id).setSelectionRange?.(selectionStart, selectionEnd);
  $("experiments-title").textContent = waiting.length ? `${counted(waiting.length, "experiment")} to run` : experiments.length ? "All experiments" : "Do you have results of earlier experiments?";
  $("experiments-columns").textContent = waiting.length ? "" : `You can upload a CSV file or a workbook with these columns: ${batch.columns.join(", ")}.`;
  $("experiments-form").hidden = !experiments.length;
  $("download-batch").hidden = !waiting.length;
  $("finish").hidden = !batch.rows.length || !results;
  $("answer-now").hidden = batch.rows.length > 0 || !results;
  const others = ["failed", "waiting"].map((state) => [experiments.filter((each) => each.state === state).length, state]).filter(([count]) => count);
  $("spent").textContent = [`${counted(results, "experiment")} done`, ...others.map((pair) => pair.join(" "))].join(", ");
  const first = waiting.find(({ number }) => number > known);
  if (first && isLoaded) emit("show", "experiments"), boxOf(first.number, batch.inputs.length).focus();
  isLoaded = true;
});

function change(body, then) {
  act("results", { known: "ask", ...body }, () => (emit("notice", { text: run.state.news, isNews: true }), then?.()));
}

function send(rows, finish = false) {
  const sent = rows.map((each) => ({ number: each.number, cells: cellsOf(each) }));
  if (!sent.length && !finish) return emit("notice", { text: "Type or change at least one result first." });
  change({ experiments: sent, finish }, () => {
    for (const { number, cells } of sent) cells.forEach((cell, j) => unsent(number)[j] === cell && note(number, j, undefined));
  });
}

// A changed variable stays unsent until its experiment has a result.
const edited = () => experiments.filter((each) => `${cellsOf(each)}` !== `${each.cells}` && (hasResult(cellsOf(each)) || hasResult(each.cells)));

function answerNow(then) {
  const request = aspirationRequest();
  if (request) act("reference", { ...request.body, finish: true }, then);
}

function afterUpload() {
  const { answers, batch, news, objectives } = run.state;
  if (answers.length || batch.rows.length || !objectives.length) return;
  answerNow(() => emit("notice", { text: `${news} The answer is for the aspirations that were filled in. Change them to get another.`, isNews: true }));
}

function upload() {
  const [file] = $("file").files;
  if (file?.size > MOST_FILE_BYTES) emit("notice", { text: `A file can have at most ${MOST_FILE_BYTES / 1000} kB here. Upload it in parts.` });
  else if (file) Object.assign(new FileReader(), { onload: ({ target }) => change({ file: target.result.split(",")[1] ?? "" }, afterUpload) }).readAsDataURL(file);
  $("file").value = "";
}

on("version", () => {
  document.body.classList.toggle("laboratory", Boolean(run.state.batch));
  if (run.state.batch) ask("experiments");
});
addEventListener("storage", () => experiments.length && markUnsent());
$("experiments-table").onkeydown = (event) => {
  const empty = event.key === "Enter" && event.target.matches("input") && [...event.target.closest("tr").querySelectorAll(".result")];
  const next = empty && !empty.some(({ value }) => /^\s*fail/i.test(value)) && empty.find((box) => !box.value.trim() && box !== event.target);
  if (next && event.target.value.trim()) event.preventDefault(), next.focus();
};
$("experiments-form").onsubmit = (event) => (event.preventDefault(), send(edited()));
$("finish").onclick = () => send(edited(), true);
$("answer-now").onclick = () => answerNow();
$("discard").onclick = () => emit("notice", { text: "This forgets all that you have typed and not sent.", remedies: { "Forget it": () => (typed.set(null), markUnsent(), emit("notice", null)) }, takesFocus: true });
$("upload").onclick = () => $("file").click();
$("file").onchange = upload;
