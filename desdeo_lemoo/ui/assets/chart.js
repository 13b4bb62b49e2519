// The trade-offs so far: a scatter for two or three objectives, and parallel axes for any other number.

import { $, clamp, draw, element, objectiveText, objectiveTitles } from "./controls.js";
import { emit, latestOnly, on, run } from "./run.js";

const [BLUE, PURPLE, ORANGE, GREEN, INK, GREY] = ["#0072B2", "#a8508f", "#E69F00", "#009E73", "#1c2530", "#7b8794"];
const MOST_LINES = 60;
const marks = { front: [] };
let axes = [0, 1];
let frame = 0;
let listed = "";

/** Say what else to show, by name. */
export function mark(changes) {
  Object.assign(marks, changes);
  frame ||= requestAnimationFrame(redraw);
}

// Plotly reads some HTML in its labels, and wraps none.
function plain(text, width = 40) {
  const lines = text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{${width}}`, "gsu")) ?? [];
  return lines.map((line) => line.replaceAll("&", "&amp;").replaceAll("<", "&lt;")).join("<br>");
}

function groups() {
  const { answers, baseline, candidates } = run.state;
  const asking = marks.mode === "reference";
  const numbered = answers.filter(({ outdated }) => !outdated).map((answer) => ({ ...answer, number: undefined, answer: answer.number, title: `Answer ${answer.number}`, text: `${answer.number}` }));
  const isShown = (p) => p.answer === run.answer?.number;
  return [
    { name: "evaluated", points: marks.front.filter((p) => p.number), color: BLUE, symbol: "circle", size: 6, faint: true },
    { name: "predicted", points: marks.front.filter((p) => !p.number), color: PURPLE, symbol: "diamond-open", size: 7, faint: true, dash: "dot" },
    { name: "baseline", points: baseline?.objectives.every(isInView) ? [{ ...baseline, title: "Baseline" }] : [], color: INK, symbol: "square-open", size: 9, dash: "dashdot" },
    { name: "to rank", points: asking ? [] : candidates.map((p) => ({ ...p, text: `${p.number}` })), color: GREEN, symbol: "square", size: 9 },
    { name: "other answers", points: numbered.filter((p) => !isShown(p)), color: GREY, symbol: "star", size: 11 },
    { name: "this answer", points: numbered.filter(isShown).map((p) => ({ ...p, text: "" })), color: ORANGE, symbol: "star", size: 15 },
    { name: "aspirations", points: asking && marks.aspiration ? [{ objectives: marks.aspiration, title: "Aspirations" }] : [], color: INK, symbol: "x-thin-open", size: 10, dash: "dash" },
    { name: "preview", points: asking && marks.expected ? [marks.expected] : [], color: PURPLE, symbol: "diamond", size: 9, dash: "dot" },
    { name: "what if", points: marks.opened ? [marks.opened] : [], color: GREEN, symbol: "circle-open", size: 15 },
  ].filter(({ points }) => points.length);
}

const titleOf = (point) => (point.title ?? (point.number ? `Design ${point.number}` : "Predicted")) + (point.feasible === false ? ", not feasible" : "");

/** The chart's designs as a list, for those who cannot click on one. */
function list(shown, titles) {
  const points = shown.flatMap(({ points }) => points).filter(({ variables }) => variables);
  const options = new Map(points.map((p) => [`${titleOf(p)}: ${titles.map((name, i) => `${name} ${objectiveText(p, i)}`).join(", ")}`, JSON.stringify(p.variables)]));
  const kept = $("chart-designs").value;
  if (listed !== (listed = `${[...options]}`)) $("chart-designs").replaceChildren(...[...options].map(([text, value]) => new Option(text, value, false, value === kept)));
}

function hover(point) {
  return [`<b>${titleOf(point)}</b>`, ...objectiveTitles(run.state).slice(0, 12).map((name, i) => `${plain(name)}: ${objectiveText(point, i)}`)].join("<br>");
}

const place = (value, i) => (value - run.state.objectives[i].ideal) / (run.state.objectives[i].nadir - run.state.objectives[i].ideal);
// A far-off design must not squeeze the rest into a corner.
const isInView = (value, i) => Math.abs(place(value, i) - 0.5) < 1;
const errorBars = (array, color, faint) => ({ array, color: faint ? `${color}55` : color, thickness: faint ? 1 : 1.5, width: 0 });

function scatter(shown, titles) {
  const third = titles.length === 3 ? [0, 1, 2].find((i) => !axes.includes(i)) : undefined;
  const data = shown.map(({ name, points, color, symbol, size, faint }) => {
    const [x, y] = axes.map((i) => points.map((p) => p.objectives[i]));
    const [error_x, error_y] = axes.map((i) => errorBars(points.map((p) => (faint && p.number ? 0 : p.uncertainty?.[i] ?? 0)), color, faint));
    const marker = { color, symbol, size, line: { color: symbol === "star" ? INK : color, width: symbol.endsWith("open") ? 1.6 : 0.5 } };
    if (name === "evaluated" && third !== undefined) {
      const colorbar = { title: { text: plain(titles[third], 36), side: "right" }, thickness: 8, exponentformat: "e", outlinewidth: 0, xpad: 4, ypad: 0 };
      const colorscale = [[0, "#03306b"], [1, "#9bd0f0"]];
      Object.assign(marker, { color: points.map((p) => p.objectives[third]), colorscale, reversescale: run.state.maximize[third], colorbar, line: { width: 0 } });
    }
    const text = points.map((p) => p.text ?? "");
    return { name, x, y, error_x, error_y, marker, text, mode: "markers+text", textposition: "top right", hovertext: points.map(hover), customdata: points.map((p) => p.variables) };
  });
  const [xaxis, yaxis] = axes.map((i) => {
    const values = shown.flatMap(({ points, faint }) => points.map((p) => p.objectives[i]).filter((v) => !faint || isInView(v, i)));
    const { ideal, nadir } = run.state.objectives[i];
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const pad = 0.07 * Math.max(high - low, Math.abs(nadir - ideal) / 2);
    return { title: { text: plain(titles[i], 36), standoff: 4 }, range: [low - pad, high + pad], automargin: true, zeroline: false, gridcolor: "#e9edf1", exponentformat: "e" };
  });
  const shapes = axes.flatMap((i, k) => {
    const [limit, [on, across]] = [marks.mode === "reference" ? marks.limits?.[i] ?? null : null, k ? "yx" : "xy"];
    const line = { color: "#a83c00", dash: "dash", width: 1 };
    return limit === null ? [] : [{ type: "line", line, name: plain(`limit of ${titles[i]}`, 30), showlegend: true, [`${on}0`]: limit, [`${on}1`]: limit, [`${across}ref`]: "paper", [`${across}0`]: 0, [`${across}1`]: 1 }];
  });
  return { data, layout: { xaxis, yaxis, shapes, height: 330 } };
}

function parallel(shown, titles) {
  const data = shown.map(({ name, points: all, color, symbol, size, faint, dash }) => {
    const points = all.filter((_, k) => k % Math.ceil(all.length / MOST_LINES) === 0);
    const each = (value) => points.flatMap((p) => [...titles.map((_, i) => value(p, i)), null]);
    const reach = each((p, i) => (faint ? 0 : Math.abs(place(p.uncertainty?.[i] ?? 0, i) - place(0, i))));
    return {
      name, mode: "lines+markers", x: each((p, i) => clamp(place(p.objectives[i], i), -0.1, 1.1)), y: each((_, i) => i), opacity: faint ? 0.35 : 1,
      line: { color, dash, width: faint ? 1 : 2 }, marker: { color, symbol, size: size * 0.65 }, error_x: errorBars(reach, color),
      hovertext: each(hover), customdata: each((p) => p.variables),
    };
  });
  const rows = titles.map((_, i) => i);
  const names = titles.map((title) => plain(title, Math.max(Math.floor($("chart").clientWidth / 6.5), 20)));
  const annotations = names.map((text, y) => ({ text, y, x: 0, xref: "paper", xanchor: "left", yanchor: "bottom", yshift: 5, align: "left", showarrow: false, bgcolor: "#ffffffcc" }));
  const lines = Math.max(...names.map((name) => name.split("<br>").length));
  const yaxis = { tickvals: rows, showticklabels: false, range: [rows.length - 0.7, -0.9], zeroline: false, gridcolor: "#c5ced7" };
  const xaxis = { tickvals: [0, 1], ticktext: ["ideal (best)", "nadir (worst)"], range: [-0.13, 1.13], automargin: true, zeroline: false };
  return { data, layout: { xaxis, yaxis, annotations, height: 90 + rows.length * clamp(240 / rows.length, 20 + 15 * lines, 400) } };
}

async function redraw() {
  frame = 0;
  if (!run.state || $("beside").hidden) return;
  const [titles, isKnown] = [objectiveTitles(run.state), run.state.objectives.length && (marks.front.length || run.state.answers.length)];
  $("chart").hidden = $("axes").hidden = $("chart-form").hidden = !isKnown;
  $("chart-note").textContent = marks.front.length ? `No feasible evaluated design beats those marked “evaluated” in ${titles.length === 2 ? "both" : "all"} objectives. Click any design to open it.`
    : run.state.evaluations ? "No feasible design has been found yet." : "The best designs appear here once some have results.";
  if (!isKnown) return;
  const shown = groups();
  list(shown, titles);
  const { data, layout } = ([2, 3].includes(titles.length) ? scatter : parallel)(shown, titles);
  const legend = { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemwidth: 30, font: { size: 10 } };
  const font = { family: "system-ui, sans-serif", size: 11, color: INK };
  const isFirst = !$("chart").data;
  await draw($("chart"), {
    data: data.map((trace) => ({ ...trace, hoverinfo: "text" })),
    layout: { ...layout, legend, font, showlegend: true, hovermode: "closest", margin: { l: 5, r: 5, t: 5, b: 5 }, uirevision: `${axes} ${run.state.version}` },
  });
  if (isFirst) $("chart").on("plotly_click", ({ points: [{ customdata }] }) => customdata && emit("open", [...customdata]));
}

function buildAxes() {
  const names = run.state.objective_names;
  if (names.length !== 3 || $("axes").children.length) return;
  const onchange = ({ target }) => ((axes = target.value.split(",").map(Number)), mark({}));
  const options = [[0, 1], [0, 2], [1, 2]].map((pair) => new Option(pair.map((i) => names[i]).join(" and "), pair));
  $("axes").append(element("select", { ariaLabel: "The objectives on the axes", onchange }, ...options));
}

// The evaluated designs come at once, and the predicted ones when the models are ready.
const askAll = latestOnly((front) => mark({ front }), () => {});
const askEvaluated = latestOnly((front) => (mark({ front }), askAll("front")), () => {});

on("version", () => (buildAxes(), askAll(), askEvaluated("front?predicted=false")));
$("chart-form").onsubmit = (event) => (event.preventDefault(), emit("open", JSON.parse($("chart-designs").value)));
addEventListener("resize", () => mark({}));
on("mode", (mode) => mark({ mode }));
on("answer", () => mark({}));
on("tab", () => mark({}));
