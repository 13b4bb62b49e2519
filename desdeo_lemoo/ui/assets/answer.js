// The answer on display, which the address names, and the tabs that show its parts.

import { choose } from "./choice.js";
import { $, badge, button, draw, element, fill, hint, label, objectiveText, objectiveTitles, table, titled } from "./controls.js";
import { addressed, emit, latestOnly, on, run } from "./run.js";

const TABS = [...$("tabs").children];
const ON_OTHER_TABS = ["found", "region", "hints", "preference", "alternatives"];
const PARTS = ["found", "built", "ranges"];
const FIRST_HINTS = 3;
let tab = "summary";
let takesFocus = false;

function showTab(name) {
  sessionStorage.setItem("tab", (tab = name));
  for (const node of TABS) {
    node.ariaPressed = String(node.dataset.tab === tab);
    $(`panel-${node.dataset.tab}`).hidden = node.dataset.tab !== tab;
  }
  $("beside").hidden = $(`panel-${tab}`).classList.contains("wide");
  $("next").hidden = tab !== "summary";
  if (tab === "why" && run.answer && !$("panel-why").children.length) askWhy(`answers/${run.answer.number}`);
  if (tab === "words") fetch("words.html").then(async (reply) => fill($("panel-words"), await reply.text()), () => {});
  for (const plot of document.querySelectorAll(".js-plotly-plot")) if (plot.offsetParent) Plotly.Plots.resize(plot); // it may have been hidden
  emit("tab", tab);
}

const askAnswer = latestOnly((answer) => {
  const before = run.answer;
  const isOther = before?.number !== answer.number;
  const { chosen, chosen_design: final, answers } = run.state;
  run.answer = answer;
  document.body.classList.add("answered");
  $("answer-title").textContent = `Answer ${answer.number}`;
  const isChosen = final?.number === answer.offers[0].design.number;
  const choice = isChosen ? "Your chosen design" : chosen === answer.number && `You chose design ${final.number} instead`;
  const [{ design, faults }] = answer.offers;
  const own = { text: `Design ${design.number}`, kind: "plain" };
  $("badges").replaceChildren(...[own, ...answer.badges, ...(choice ? [{ text: choice, kind: "plain" }] : [])].map(badge));
  Object.assign($("choose"), { hidden: isChosen, onclick: () => choose(design.number, faults) });
  $("history").replaceChildren(...(answers.length > 1 ? answers.map(historyButton) : []));
  if (isOther || PARTS.some((part) => before[part] !== answer[part])) {
    for (const part of PARTS) fill($(part), answer[part]);
    for (const plot of $("panel-why").querySelectorAll(".js-plotly-plot")) Plotly.purge(plot);
    $("panel-why").replaceChildren();
    askWhy();
  }
  showHints(answer.trade_offs);
  showOffers(answer.offers);
  showComparisons();
  emit("answer", isOther);
  showTab(tab);
  if (takesFocus) $("answer-title").focus();
  takesFocus = false;
});

function historyButton(answer) {
  const { number } = answer;
  const isChosen = run.state.chosen === number;
  const open = () => {
    takesFocus = true;
    location.hash = number;
    if (run.answer.number === number) recall();
  };
  const ariaLabel = `Answer ${number}${isChosen ? ", chosen" : ""}`;
  return button(`${number}${isChosen ? " ✓" : ""}`, open, { ariaLabel, title: ariaLabel, ariaPressed: String(run.answer.number === number) });
}

function showHints(hints) {
  const items = hints.toSorted((a, b) => !a.reference - !b.reference).map(({ objective, sentence, reference, variables }) => {
    const search = () => (emit("aspire", { reference }), emit("search"));
    const buttons = [
      button("Open", () => emit("open", variables), { ariaLabel: `Open the design with better ${objective}` }),
      button("Search", search, { className: "acts", ariaLabel: `Search for better ${objective}`, title: "Spend a budget near this design" }),
    ];
    return element("li", {}, element("span", { className: "grow" }, sentence), ...(reference ? buttons : []));
  });
  const rest = items.splice(FIRST_HINTS);
  const folded = element("details", {}, element("summary", {}, `${rest.length} more objectives`), element("ul", { className: "rows" }, ...rest));
  $("trade-offs").replaceChildren(...items, ...(rest.length ? [element("li", {}, folded)] : []));
}

function offerCard({ kind, design, faults }) {
  const { variables, chosen_design: final } = run.state;
  const { number, variables: values } = design;
  const title = element("h3", {}, `Design ${number} `, hint(kind === "answer" ? "this answer" : kind));
  const actions = [
    button("Open", () => emit("open", values), { ariaLabel: `Open design ${number}` }),
    final?.number === number ? badge({ text: "Chosen", kind: "plain" }) : button("Choose", () => choose(number, faults), { className: "acts", ariaLabel: `Choose design ${number}` }),
    ...faults.map(badge),
  ];
  return element(
    "div", { className: "text" }, title, element("div", { className: "bar" }, ...actions),
    table(["Objective", "Value"], objectiveTitles(run.state).map((name, i) => [name, objectiveText(design, i)])),
    table(["Variable", "Value"], variables.map((variable, j) => [titled(variable), label(variable, values[j])])),
  );
}

function showOffers(offers) {
  $("offers").replaceChildren(...(offers.length > 1 ? offers.map(offerCard) : ["No other design comes near this one."]));
  fill($("families"), offers.map(({ html }) => html).join(""));
}

const askWhy = latestOnly(({ number, sections }) => {
  for (const { name, title, html, figure } of sections.filter((section) => !ON_OTHER_TABS.includes(section.name))) {
    const plot = element("div", { role: "img", ariaLabel: `Figure: ${title}`, hidden: !figure });
    const choosers = name === "rules" ? [axisChoosers(number, plot)] : [];
    const text = fill(element("div", { className: "text" }), html);
    $("panel-why").append(element("section", { className: "card", id: `section-${name}` }, element("h2", {}, title), text, ...choosers, plot));
    if (figure) requestAnimationFrame(() => draw(plot, figure));
  }
});

function axisChoosers(number, plot) {
  const ask = latestOnly((figure) => draw(plot, figure));
  const onchange = () => ask(`answers/${number}/designs?${new URLSearchParams(selects.flatMap(({ value }, i) => (value ? [["xy"[i], value]] : [])))}`);
  const selects = ["x", "y"].map(() => element("select", { onchange }, new Option("automatic", ""), ...run.state.variables.map(({ name }, j) => new Option(name, j))));
  return element("p", { className: "bar" }, ...["Across ", "Up "].map((text, i) => element("label", {}, text, selects[i])));
}

const askComparison = latestOnly(({ html }) => fill($("comparison"), html));

function showComparisons() {
  const others = run.state.answers.map(({ number }) => number).filter((number) => number !== run.answer.number);
  const kept = others.find((number) => number === Number($("compare").value));
  $("compare").replaceChildren(...others.map((number) => new Option(`answer ${number}`, number)));
  $("compare").value = kept ?? others.findLast((number) => number < run.answer.number) ?? others[0];
  $("compare").parentElement.hidden = !others.length;
  compare();
}

function compare() {
  const other = $("compare").value;
  $("comparison").textContent = other ? "" : "Once there is a second answer, you can compare the two here.";
  if (other) askComparison(`answers/${run.answer.number}/compare/${other}`);
}

function follow() {
  if (run.state?.answers.length) askAnswer(`answers/${addressed().number}/overview`);
}

function recall() {
  if (addressed()?.reference) emit("aspire", addressed());
}

on("version", (before) => {
  const count = run.state.answers.length;
  if (!before) showTab((count && sessionStorage.getItem("tab")) || (run.state.batch && !count ? "experiments" : "summary"));
  if (before && count > before.answers.length) {
    history.pushState(null, "", `${location.pathname}${location.search}#${run.state.answers.at(-1).number}`);
    takesFocus = !document.activeElement.matches("#candidates *, #variables *");
    showTab("summary");
  }
  follow();
});
on("show", showTab);
addEventListener("hashchange", () => (follow(), recall()));
for (const node of TABS) node.onclick = () => showTab(node.dataset.tab);
$("compare").onchange = compare;
$("skip").onclick = () => (run.answer ? $("answer-title") : TABS[0]).focus();
