// The server holds the run. This page shows its state, and keeps only drafts of its own.

import { $, badge, draw, element, numberField, options, short, valuesOf } from "./controls.js";

let state = null;
let shown = null; // the answer on display
let aspirations = [];
let variables = [];
let timer = 0;

async function call(path, body) {
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, sent).catch(() => {
    throw new Error("The server does not answer. Start it again: the run is kept.");
  });
  const data = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(typeof data.detail === "string" ? data.detail : "The server refused the request.");
  return data;
}

/** Ask for a change. It names the state that it is based on, so a second click or an outdated tab is refused. */
async function act(path, body, errorId) {
  if (state.busy) return;
  $(errorId).textContent = "";
  state.busy = true;
  try {
    await call(path, { version: state.version, ...body });
  } catch (error) {
    $(errorId).textContent = error.message;
  }
  await refresh();
}

async function refresh() {
  clearTimeout(timer);
  try {
    await showState(await call("state"));
  } catch (error) {
    $("failure").textContent = error.message;
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, state?.busy ? 250 : 2000);
}

async function showState(next) {
  const before = state;
  state = next;
  document.title = $("title").textContent = state.title;
  document.body.classList.toggle("busy", state.busy);
  $("spent").textContent = `${state.evaluations.toLocaleString("en")} designs evaluated`;
  $("failure").textContent = state.error ?? "";
  $("working").hidden = !state.busy;
  $("stop").hidden = !state.objectives.length; // the estimate of the ideal and nadir is not cut short
  const names = [...state.objectives, ...state.variables].map(({ name }) => name);
  document.body.classList.toggle("short-names", names.every((name) => name.length <= 14));
  $("status").textContent = `${state.doing}: ${state.progress.toLocaleString("en")} evaluations`;
  Object.assign($("progress"), { max: state.budget ?? Math.max(2 * state.progress, 1), value: state.progress });
  if (before?.version === state.version && aspirations.length) return;

  if (!aspirations.length) buildAspirations();
  if (JSON.stringify(before?.candidates) !== JSON.stringify(state.candidates)) buildCandidates();
  const count = state.answers.length;
  $("downloads").hidden = $("history-card").hidden = $("answer").hidden = !count;
  $("welcome").hidden = count > 0;
  if (count && count !== before?.answers.length) {
    const remembered = Number(location.hash.slice(1));
    await showAnswer(!before && remembered >= 1 && remembered <= count ? remembered : count, Boolean(before));
  }
  showHistory();
  // The server escapes users' text in all of the HTML that it sends.
  $("what-if").innerHTML = state.what_if?.answer === shown?.number ? (state.what_if?.html ?? "") : "";
}

function buildAspirations() {
  const draft = JSON.parse(sessionStorage.getItem(draftKey()) ?? "[]");
  const onChange = () => sessionStorage.setItem(draftKey(), JSON.stringify(aspirations.map((field) => field.value())));
  aspirations = state.objectives.map(({ name, ideal, nadir }, i) => {
    const ends = [`ideal ${short(ideal)}`, `nadir ${short(nadir)}`];
    const field = numberField({ id: `objective-${i}`, name, from: ideal, to: nadir, ends, onChange });
    field.set(draft[i] ?? state.answers.at(-1)?.reference?.[i] ?? Number(short(ideal + (nadir - ideal) / 4)));
    return field;
  });
  $("aspirations").replaceChildren(...aspirations.map((field) => field.node));
}

const draftKey = () => JSON.stringify(state.objectives);

function aspire(reference) {
  reference.forEach((value, i) => aspirations[i].set(value));
  sessionStorage.setItem(draftKey(), JSON.stringify(reference));
}

function buildCandidates() {
  const places = state.candidates.map((_, i) => String(i + 1));
  const cards = state.candidates.map((candidate, i) => {
    const title = `Design ${String.fromCharCode(65 + i)}`;
    const measures = state.objectives.map(({ name, ideal, nadir }, j) => {
      const value = candidate.objectives[j];
      const meter = element("meter", { value: (nadir - value) / (nadir - ideal), ariaHidden: "true" });
      return element("div", { className: "measure" }, element("span", {}, name), element("span", {}, short(value)), meter);
    });
    const place = element("select", { ariaLabel: `Place of ${title}` }, new Option("none", ""), ...options(places, 1));
    const flags = candidate.feasible ? [] : [badge("Not feasible", "bad")];
    return element("fieldset", {}, element("legend", {}, title, ...flags), ...measures, element("label", {}, "Place ", place));
  });
  $("candidates").replaceChildren(...cards);
  $("send-ranking").textContent = cards.length ? "Send the ranking" : "Find designs to rank";
}

function showHistory() {
  const items = state.answers.map((answer, i) => {
    const how = answer.reference ? `hoped for ${answer.reference.map(short).join(", ")}` : "from your rankings";
    const chosen = state.chosen === i + 1 ? [" ", badge("Chosen", "good")] : [];
    const content = [element("b", {}, `Answer ${i + 1}`), ...chosen, element("div", { className: "hint" }, how)];
    const button = element("button", { type: "button", ariaPressed: String(shown?.number === i + 1) }, ...content);
    button.addEventListener("click", async () => {
      await showAnswer(i + 1, true);
      if (answer.reference) aspire(answer.reference);
      showHistory();
    });
    return element("li", {}, button);
  });
  $("history").replaceChildren(...items.reverse());
  if (!shown) return;
  $("badges").replaceChildren(
    ...(shown.feasible ? [] : [badge("Not feasible", "bad")]),
    shown.certified ? badge("Certified", "good") : badge("Not certified", "warn"),
    ...(state.chosen === shown.number ? [badge("Your final design", "good")] : []),
  );
}

async function showAnswer(number, focus) {
  shown = await call(`answers/${number}`);
  history.replaceState(null, "", `#${number}`);
  $("answer-title").textContent = `Answer ${number}`;
  $("compare-label").hidden = state.answers.length < 2;
  const others = options(state.answers.map((_, i) => `answer ${i + 1}`), 1).filter((option) => option.value != number);
  $("compare").replaceChildren(new Option("none", ""), ...others);
  for (const id of ["comparison", "what-if"]) $(id).replaceChildren();
  document.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot));
  const cards = shown.sections.map(sectionCard);
  $("leading").replaceChildren(...cards.slice(0, 2));
  $("trailing").replaceChildren(...cards.slice(2));
  for (const { name, figure } of shown.sections) if (figure) draw($(`plot-${name}`), figure);
  buildWhatIf();
  $("trade-offs").replaceChildren(...shown.trade_offs.map(tradeOffItem));
  if (focus) $("answer-title").focus();
}

function sectionCard({ name, title, html, figure }) {
  const text = element("div", { className: "text", innerHTML: html, tabIndex: 0 });
  const plot = element("div", { id: `plot-${name}`, role: "img", ariaLabel: `Figure: ${title}` });
  if (name === "rules") text.append(axisChoosers(plot));
  const parts = [...(html ? [text] : []), ...(figure ? [plot] : [])];
  const body = element("div", { className: "split" }, ...parts);
  return element("section", { className: "card", id: `section-${name}` }, element("h2", {}, title), body);
}

function axisChoosers(plot) {
  const names = state.variables.map(({ name }) => name);
  const selects = ["x", "y"].map(() => element("select", {}, new Option("automatic", ""), ...options(names)));
  for (const select of selects) {
    select.addEventListener("change", async () => {
      const query = new URLSearchParams(selects.flatMap(({ value }, i) => (value ? [["xy"[i], value]] : [])));
      draw(plot, await call(`answers/${shown.number}/designs?${query}`));
    });
  }
  return element("p", { className: "bar" }, ...["Across ", "Up "].map((label, i) => element("label", {}, label, selects[i])));
}

function buildWhatIf() {
  const showInside = () => {
    const inside = variables.every((field, j) => shown.lower[j] <= field.value() && field.value() <= shown.upper[j]);
    $("inside").replaceChildren(inside ? badge("Inside the region", "good") : badge("Outside the region", "warn"));
  };
  variables = state.variables.map(({ name, lower, upper, integer }, j) => {
    const ends = [short(lower), short(upper)];
    const field = numberField({ id: `variable-${j}`, name, from: lower, to: upper, ends, integer, bounded: true, onChange: showInside });
    field.set(shown.variables[j]);
    return field;
  });
  $("variables").replaceChildren(...variables.map((field) => field.node));
  showInside();
}

function tradeOffItem({ objective, sentence, reference }) {
  const item = element("li", {}, element("span", {}, sentence));
  if (!reference) return item;
  const button = element("button", { type: "button", className: "acts", ariaLabel: `Try improving ${objective}` }, "Try it");
  button.addEventListener("click", () => {
    setMode("reference");
    aspire(reference);
    act("reference", { reference }, "reference-error");
  });
  item.append(button);
  return item;
}

function setMode(mode) {
  sessionStorage.setItem("mode", mode);
  for (const name of ["reference", "ranking"]) {
    $(`mode-${name}`).ariaPressed = String(name === mode);
    $(`${name}-form`).hidden = name !== mode;
  }
}

function onSubmit(id, handler) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    handler();
  });
}

onSubmit("reference-form", () => {
  const reference = valuesOf(aspirations);
  if (reference) act("reference", { reference }, "reference-error");
});
onSubmit("ranking-form", () => {
  if (!state.candidates.length) return act("question", {}, "ranking-error");
  const places = [...$("candidates").querySelectorAll("select")].map((select) => Number(select.value));
  const tiers = places.map((_, tier) => places.flatMap((place, i) => (place === tier + 1 ? [i] : [])));
  act("ranking", { ranking: tiers.filter((tier) => tier.length) }, "ranking-error");
});
onSubmit("what-if-form", () => {
  const design = valuesOf(variables);
  if (design) act("what-if", { answer: shown.number, design }, "design-error");
});
for (const mode of ["reference", "ranking"]) $(`mode-${mode}`).addEventListener("click", () => setMode(mode));
$("stop").addEventListener("click", () => call("stop", {}));
$("choose").addEventListener("click", () => act("choose", { answer: shown.number }, "answer-error"));
$("compare").addEventListener("change", async ({ target: { value } }) => {
  $("comparison").innerHTML = value ? (await call(`answers/${shown.number}/compare/${value}`)).html : "";
});

setMode(sessionStorage.getItem("mode") ?? "reference");
refresh();
