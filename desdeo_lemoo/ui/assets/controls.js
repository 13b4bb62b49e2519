// The page's building blocks. Text goes in as text nodes, so a name can never become markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const short = (value) => String(Number(value.toPrecision(6)));

export const badge = (text, kind) => element("span", { className: `badge ${kind}` }, text);

export const options = (labels, first = 0) => labels.map((label, i) => new Option(label, first + i));

/** A slider and a text box for one number. The slider runs from `from` to `to`, either way round. */
export function numberField({ id, name, from, to, ends, integer = false, bounded = false, onChange = () => {} }) {
  const slider = element("input", { type: "range", min: 0, max: integer ? to - from : 200, tabIndex: 0, ariaLabel: name });
  const box = element("input", { type: "text", id, inputMode: "decimal", autocomplete: "off" });
  const error = element("p", { className: "error", id: `${id}-error`, role: "alert" });
  box.setAttribute("aria-describedby", error.id);
  const labels = element("div", { className: "hint" }, ...ends.map((end) => element("span", {}, end)));
  const node = element("div", { className: "field" }, element("label", { htmlFor: id }, name), slider, box, labels, error);
  let exact = NaN; // the box shows six digits, but an untouched value keeps all of its own

  function follow() {
    slider.value = ((exact - from) / (to - from || 1)) * slider.max;
    slider.ariaValueText = box.value;
    error.textContent = "";
    box.ariaInvalid = null;
  }
  function set(value) {
    exact = value;
    box.value = integer ? String(value) : short(value);
    follow();
  }
  function fault() {
    if (!Number.isFinite(exact)) return "Type a number, with a point for decimals.";
    if (bounded && (exact < from || exact > to)) return `This must be from ${short(from)} to ${short(to)}.`;
    return integer && !Number.isInteger(exact) ? "This must be a whole number." : "";
  }
  slider.addEventListener("input", () => {
    const value = from + ((to - from) * slider.value) / (Number(slider.max) || 1);
    set(integer ? Math.round(value) : Math.min(Math.max(Number(short(value)), Math.min(from, to)), Math.max(from, to)));
    onChange();
  });
  box.addEventListener("input", () => {
    exact = box.value.trim() === "" ? NaN : Number(box.value);
    follow();
    onChange();
  });
  return {
    node,
    set,
    value: () => exact,
    focus: () => box.focus(),
    check() {
      error.textContent = fault();
      box.ariaInvalid = error.textContent ? "true" : null;
      return !error.textContent;
    },
  };
}

/** The fields' values; or null, with each fault shown beside its field and the first in focus. */
export function valuesOf(fields) {
  const faulty = fields.filter((field) => !field.check());
  faulty[0]?.focus();
  return faulty.length ? null : fields.map((field) => field.value());
}

export const draw = (node, figure) =>
  Plotly.react(node, figure.data, figure.layout, { responsive: true, displayModeBar: false });
