// A laboratory's batch: its experiments to download, and their results to type or upload.

import { $, counted, element, table, titled } from "./controls.js";
import { act, draft, emit, losses, on, run } from "./run.js";

const MOST_FILE_BYTES = 70_000; // in base 64, this fits the server's limit on a request
const typed = draft("results", localStorage); // they may be a week's work, so they outlast the tab
let shown = null;

const inputs = () => [...$("batch-table").querySelectorAll("tbody tr")].map((row) => [...row.querySelectorAll("input")]);
const cells = () => inputs().map((row) => row.map(({ value }) => value.trim()));

function update(before) {
  const { batch, variables } = run.state;
  $("batch").hidden = !batch;
  if (!batch || shown === JSON.stringify(batch)) return;
  shown = JSON.stringify(batch);
  $("batch").classList.toggle("waiting", batch.rows.length > 0);
  $("batch-title").textContent = batch.rows.length ? `${counted(batch.rows.length, "experiment")} to run` : "Do you have results of other experiments?";
  $("batch-columns").textContent = batch.rows.length ? "" : `Upload a CSV file or a workbook with these columns: ${batch.columns.join(", ")}.`;
  const titles = batch.columns.map((name, j) => (j < variables.length ? titled(variables[j]) : name));
  const keys = batch.rows.map((row, i) => JSON.stringify([row, batch.rows.slice(0, i).filter((other) => `${other}` === `${row}`).length]));
  const oninput = () => typed.set(Object.fromEntries(cells().map((row, i) => [keys[i], row])));
  const rows = batch.rows.map((row, i) => {
    const values = typed.get()?.[keys[i]] ?? row;
    const box = (title, j) => element("input", { type: "text", value: values[j] ?? "", className: j < row.length ? "made" : "", ariaLabel: `${title} of experiment ${i + 1}`, oninput });
    return [`${i + 1}`, ...titles.map(box)];
  });
  $("batch-table").replaceChildren(table(["No.", ...titles], rows));
  oninput(); // what was typed for experiments that no longer wait must not fill in a later repeat of them
  if (before && batch.rows.length) $("batch-title").focus();
}

function send(finish) {
  const rows = cells().filter((row) => row.slice(run.state.variables.length).some(Boolean));
  if (!rows.length && !finish) return emit("notice", { text: "Type at least one experiment’s results first." });
  act("results", { rows, finish });
}

function upload() {
  const [file] = $("file").files;
  if (file?.size > MOST_FILE_BYTES) emit("notice", { text: `A file can have at most ${MOST_FILE_BYTES / 1000} kB here. Upload it in parts.` });
  else if (file) Object.assign(new FileReader(), { onload: ({ target }) => act("results", { file: target.result.split(",")[1] ?? "" }) }).readAsDataURL(file);
  $("file").value = "";
}

losses.push(() => run.state.batch?.rows.length && "Experiments of this batch still wait for results, and going on may drop them from the page. Their results can be uploaded later.");
on("version", update);
$("batch-form").onsubmit = (event) => (event.preventDefault(), send(false));
$("finish").onclick = () => send(true);
$("upload").onclick = () => $("file").click();
$("file").onchange = upload;
