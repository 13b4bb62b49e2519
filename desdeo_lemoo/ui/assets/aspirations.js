// The aspirations and hard limits, and what the models predict for them.

import { mark } from "./chart.js";
import { $, element, numberField, objectiveText, outputTitle, rounded, track, valuesOf } from "./controls.js";
import { addressed, draft, emit, latestOnly, on, run } from "./run.js";

const ENDS = "The ideal is the best that an objective can be on its own. The nadir is its worst among the best trade-offs.";
const typed = draft("aspirations");
let rows = [];

const values = (name) => rows.map((row) => row[name].value());
const wishes = () => ({ reference: values("aspiration"), limits: $("use-limits").checked ? values("limit") : null });

function build() {
  const { objective_names: names, maximize } = run.state;
  rows = names.map((name, i) => {
    const aspiration = numberField({ id: `objective-${i}`, name: outputTitle(run.state, name), note: maximize[i] ? "↑ maximise" : "↓ minimise", onChange: changed });
    const limit = numberField({ id: `limit-${i}`, name: maximize[i] ? "At least" : "At most", optional: true, onChange: changed });
    limit.box.ariaLabel = `Hard limit of ${name}`;
    const expected = element("div", { className: "expected", id: `expected-${i}` });
    const band = element("div", { className: "expected" });
    aspiration.node.querySelector(".ends").before(band);
    aspiration.node.append(expected, limit.node);
    return { aspiration, limit, expected, band };
  });
  $("aspirations").replaceChildren(...rows.map((row) => row.aspiration.node));
  const known = typed.get() ?? [...run.state.answers, addressed() ?? {}].findLast((answer) => answer.reference);
  if (known) put(known);
}

function put({ reference, limits }) {
  rows.forEach((row, i) => (row.aspiration.set(reference[i] ?? null), row.limit.set(limits?.[i] ?? null)));
  $("use-limits").checked = Boolean(limits);
}

function update() {
  const { objectives, objective_names: names, estimated } = run.state;
  if (rows.length !== names.length) build();
  objectives.forEach(({ ideal, nadir }, i) => {
    const { aspiration } = rows[i];
    const text = (value) => rounded(value, Math.abs(nadir - ideal) / 200);
    aspiration.span({ from: ideal, to: nadir, labels: [`ideal ${text(ideal)}`, `nadir ${text(nadir)}`] });
    if (aspiration.value() === null && document.activeElement !== aspiration.box) aspiration.set(Number(text(ideal + (nadir - ideal) / 4)));
  });
  const unknown = names.length ? "Sliders come once the objectives’ ranges are known. You can type values now." : "The objectives appear after the first evaluation.";
  $("ends").textContent = objectives.length ? `${ENDS}${estimated ? " Here they are estimates." : ""}` : unknown;
  preview();
}

function changed() {
  typed.set(wishes());
  preview();
}

function preview() {
  const { reference, limits } = wishes();
  const isWhole = rows.length && reference.every(Number.isFinite) && !limits?.some(Number.isNaN);
  $("aspirations").classList.toggle("limited", Boolean(limits));
  mark({ aspiration: isWhole ? reference : null, limits: isWhole ? limits : null });
  $("aspirations").classList.add("asking");
  if (!isWhole) return ask(), show(null);
  ask("preview/reference", { reference, limits });
}

function show(point) {
  const { objectives, maximize } = run.state;
  mark({ expected: point });
  $("aspirations").classList.remove("asking");
  rows.forEach(({ expected, band }, i) => {
    if (!point || !objectives.length) return expected.replaceChildren(), band.replaceChildren();
    const [{ ideal, nadir }, doubt] = [objectives[i], point.uncertainty?.[i] ?? 0];
    const [at, reach] = [(point.objectives[i] - ideal) / (nadir - ideal), doubt / Math.abs(nadir - ideal)];
    band.replaceChildren(track(at - reach, at + reach, at));
    expected.textContent = `Preview: ${objectiveText(point, i)} (${point.number ? "evaluated" : "predicted"})`;
  });
  const misses = point && wishes().limits?.some((limit, i) => limit !== null && (maximize[i] ? point.objectives[i] < limit : point.objectives[i] > limit));
  $("preview-text").textContent = !point ? ""
    : !point.feasible ? "The models know of no feasible design yet."
    : misses ? "The models know of no design within your hard limits yet."
    : point.number ? `The preview is design ${point.number}, the closest so far. A search may find a better one.`
    : `The preview is the closest design that the models know of. ${run.state.failures ? "It may fail, and a" : "A"} search may end elsewhere.`;
  $("open-preview").hidden = !point;
  $("open-preview").onclick = () => emit("open", point.variables);
}

const ask = latestOnly(show, () => show(null));

export function aspirationRequest() {
  const fields = rows.flatMap(({ aspiration, limit }) => ($("use-limits").checked ? [aspiration, limit] : [aspiration]));
  return valuesOf(fields) && { path: "reference", body: wishes() };
}

on("version", update);
on("aspire", (given) => (put({ ...wishes(), ...given }), changed()));
$("use-limits").onchange = changed;
