// The designs to rank. Typed places belong to one question, and are never dropped without a word.

import { choose } from "./choice.js";
import { $, badge, button, element, objectiveText, objectiveTitles, track } from "./controls.js";
import { call, draft, emit, on, run } from "./run.js";

const typed = draft("ranking");
let shown = null;
let drawn = null;

const question = () => JSON.stringify([run.state.rankings, run.state.candidates.map(({ number }) => number)]);
const places = () => [...$("candidates").querySelectorAll("select")].map((select) => Number(select.value));
const isUnsent = () => typed.get()?.places.some(Boolean) && !typed.get().sent;

function update() {
  shown = question();
  if (typed.get() && typed.get().question !== shown) {
    if (isUnsent()) emit("notice", { text: "Your ranking was not sent, and its question has ended: the run has moved on, here or in another tab." });
    typed.set(null);
  }
  const { candidates, repeated } = run.state;
  const content = JSON.stringify([shown, candidates, run.state.chosen_design?.number]);
  if (drawn !== content) $("candidates").replaceChildren(...candidates.map(card));
  drawn = content;
  $("ranking-hint").textContent =
    !candidates.length ? "You get a few designs that differ, and put them in order. Finding them spends one budget."
    : !candidates.some(({ feasible }) => feasible) ? "No design on offer is feasible. The search kept what came closest to meeting the constraints, however poor its objectives. Rank or search on to look for a feasible one."
    : candidates.length === 1 ? "The search left only one design on offer, so there is nothing to rank: choose it, or search on."
    : repeated ? "The search found nothing better than the designs that you ranked last. You can choose the answer, or rank them again to search on."
    : "Give the best design place 1. Equal places are ties, and designs without a place come last. A longer bar is better.";
}

const faultsOf = async ({ variables }) => (await call("preview/design", { design: variables, answer: run.answer?.number })).faults;

function card(design, i, all) {
  const title = `Design ${design.number}`;
  const measures = objectiveTitles(run.state).map((name, j) => {
    const { ideal, nadir } = run.state.objectives[j];
    const bar = track(0, (nadir - design.objectives[j]) / (nadir - ideal));
    return element("div", { className: "measure" }, element("span", {}, name), element("span", {}, objectiveText(design, j)), bar);
  });
  const onchange = () => typed.set({ question: shown, places: places() });
  const options = [new Option("no place", "0"), ...all.map((_, k) => new Option(`place ${k + 1}`, k + 1))];
  const place = element("select", { ariaLabel: `Place of ${title}`, className: "push", hidden: all.length < 2, onchange }, ...options);
  place.value = typed.get()?.places[i] ?? 0;
  const faults = design.feasible ? [] : [{ text: "Not feasible", kind: "bad" }];
  const take = async () => choose(design.number, await faultsOf(design).catch(() => faults));
  const isChosen = run.state.chosen_design?.number === design.number;
  const choice = isChosen ? badge({ text: "Chosen", kind: "plain" }) : button("Choose", take, { className: "acts", ariaLabel: `Choose candidate ${design.number}` });
  const open = button(title, () => emit("open", design.variables), { className: "link" });
  return element("div", { className: "candidate" }, element("div", { className: "bar" }, open, ...faults.map(badge), choice, place), ...measures);
}

export const rankingAction = () => ["Find designs to rank", "Search on"][run.state.candidates.length] ?? "Send the ranking";

export function rankingRequest() {
  const given = run.state.candidates.length === 1 ? [1] : places();
  if (!given.length) return { path: "question", body: {} };
  const tiers = given.map((_, tier) => given.flatMap((place, i) => (place === tier + 1 ? [i] : [])));
  const onSent = () => typed.get() && typed.set({ ...typed.get(), sent: true });
  return { path: "ranking", body: { ranking: tiers.filter((tier) => tier.length) }, onSent };
}

on("version", update);
