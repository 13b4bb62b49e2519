// The page's building blocks. Text goes in as text nodes, so a name can never become markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const hint = (text, className = "") => element("span", { className: `hint ${className}` }, text);
export const badge = ({ text, kind }) => element("span", { className: `badge ${kind}` }, text);
export const button = (text, onclick, properties) => element("button", { type: "button", onclick, ...properties }, text);
export const short = (value, digits = 6) => String(Number(value.toPrecision(digits)));
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const clamp = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);
export const titled = ({ name, unit }) => (unit ? `${name} (${unit})` : name);
export const outputTitle = ({ units }, name) => titled({ name, unit: Object.hasOwn(units, name) && units[name] });
export const objectiveTitles = (state) => state.objective_names.map((name, i) => outputTitle(state, name) + (state.maximize[i] ? " (max)" : ""));
export const label = ({ levels, labels }, value) => labels?.[levels.indexOf(value)] ?? short(value);

/** As text, to the highest power of ten within `resolution`. */
export function rounded(value, resolution) {
  const step = 10 ** Math.floor(Math.log10(resolution));
  return short(Math.round(value / step) * step, 15);
}

/** One of a design's objectives, with no more digits than its uncertainty warrants. */
export function objectiveText({ objectives, uncertainty }, i) {
  const [value, doubt] = [objectives[i], uncertainty?.[i]];
  if (!doubt) return short(value);
  return `${rounded(value, doubt / 10)} ± ${short(doubt, 2)}`;
}

/** A thin bar from `low` to `high`, which are shares of its length, and perhaps a mark. */
export function track(low, high, at) {
  const part = (tag, from, to) => element(tag, { style: `left: ${100 * from}%;${to === undefined ? "" : `width: ${100 * (to - from)}%`}` });
  const mark = at === undefined ? [] : [part("i", clamp(at))];
  return element("div", { className: "track", ariaHidden: "true" }, part("span", clamp(low), clamp(high)), ...mark);
}

/** Each cell learns its column's title, which it shows where the table has to fold. */
export function titleCells(node) {
  for (const cell of node.querySelectorAll("td")) cell.dataset.title = cell.closest("table").rows[0].cells[cell.cellIndex].textContent;
  return node;
}

/** Only for HTML from the server, which escapes users' text. */
export const fill = (node, html) => titleCells(Object.assign(node, { innerHTML: html }));

export function table(header, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return titleCells(element("table", {}, element("thead", {}, row("th", header)), body));
}

const SLIDER_STEPS = 200;

/** A text box for one number. `span` gives it a slider, which may run either way round. */
export function numberField({ id, name, note = "", optional = false, fault = () => "", onChange = () => {} }) {
  const box = element("input", { type: "text", id, autocomplete: "off" });
  const slider = element("input", { type: "range", min: 0, ariaLabel: name, hidden: true });
  const ends = element("div", { className: "ends hint small" });
  const error = element("p", { className: "error", id: `${id}-error`, role: "alert" });
  box.setAttribute("aria-describedby", error.id);
  const title = element("label", { htmlFor: id }, name, " ", hint(note));
  const node = element("div", { className: "field" }, title, box, slider, ends, error);
  let exact = null; // the box shows six digits, but an untouched value keeps all of its own
  let axis = null;

  function follow() {
    if (axis) slider.value = axis.place(exact ?? NaN) * slider.max;
    slider.ariaValueText = box.value;
    error.textContent = "";
    box.ariaInvalid = null;
  }
  function set(value) {
    exact = value;
    box.value = value === null ? "" : Number.isInteger(value) ? String(value) : short(value);
    follow();
  }
  function span({ from, to, labels, log = false, integer = false }) {
    const [along, back] = log ? [Math.log, Math.exp] : [Number, Number];
    const length = along(to) - along(from);
    const at = (place) => back(along(from) + place * length);
    const round = (place) => {
      const step = Math.abs(at(place + 1 / SLIDER_STEPS) - at(place));
      return integer ? Math.round(at(place)) : Number(short(at(place), clamp(Math.ceil(Math.log10(Math.abs(at(place)) / step)) + 1, 1, 15)));
    };
    axis = { place: (value) => (along(value) - along(from)) / length, value: (place) => [from, to][place] ?? round(place) };
    Object.assign(slider, { hidden: !length, max: integer ? to - from : SLIDER_STEPS });
    ends.replaceChildren(...labels.map((text) => element("span", {}, text)));
    follow();
  }
  function check() {
    const isBlank = optional && exact === null;
    error.textContent = isBlank ? "" : Number.isFinite(exact) ? fault(exact) : "Type a number, with a point for decimals.";
    box.ariaInvalid = error.textContent ? "true" : null;
    return !error.textContent;
  }
  slider.oninput = () => (set(axis.value(slider.value / slider.max)), onChange());
  box.oninput = () => ((exact = box.value.trim() === "" ? null : Number(box.value)), follow(), onChange());
  return { node, box, set, span, check, value: () => exact };
}

/** The same, for one of a few values. */
export function listField({ id, name, note, levels, labels, onChange }) {
  const box = element("select", { id, onchange: onChange }, ...labels.map((text, i) => new Option(text, levels[i])));
  const node = element("div", { className: "field" }, element("label", { htmlFor: id }, name, ...(note ? [" ", hint(note)] : [])), box);
  return { node, box, set: (value) => (box.value = value), check: () => box.selectedIndex >= 0, value: () => Number(box.value) };
}

/** The fields' values; or null, with each fault shown beside its field and the first in focus. */
export function valuesOf(fields) {
  const faulty = fields.filter((field) => !field.check());
  faulty[0]?.box.focus();
  return faulty.length ? null : fields.map((field) => field.value());
}

export function draw(node, { data, layout }) {
  node.style.height = `${layout.height}px`; // a resized figure takes its place's height
  return Plotly.react(node, data, layout, { responsive: true, displayModeBar: false });
}
