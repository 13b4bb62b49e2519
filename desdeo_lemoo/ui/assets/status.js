// The header's counts, and the bar that keeps progress, Stop and errors in sight.

import { $, button, counted } from "./controls.js";
import { act, call, emit, on, run } from "./run.js";

const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const ESTIMATE = "This finds how good and how poor each objective can be, out of the first budget. You need not wait: type your aspirations and search.";
const QUIET = 30; // seconds without a result, and at least five times the usual, before that is mentioned
let notice = null;

export function duration(seconds) {
  const [name, size] = UNITS.find(([, length]) => seconds >= 2 * length) ?? ["second", 1];
  return counted(Math.max(Math.round(seconds / size), 1), name);
}

function show() {
  const { state, offline } = run;
  const text = offline || notice?.text;
  $("working").hidden = Boolean(offline) || !state?.doing;
  $("notice").hidden = !text;
  $("status-bar").hidden = $("working").hidden && !text;
  if ($("notice-text").textContent !== text) $("notice-text").textContent = text ?? "";
  $("notice").classList.toggle("news", Boolean(!offline && notice?.isNews));
  $("remedies").hidden = Boolean(offline);
  $("trace").hidden = Boolean(offline) || !notice?.trace;
  $("dismiss").hidden = Boolean(offline);
  if (state) showProgress(state);
}

function showProgress({ title, busy, doing, estimating, stopping, progress, progress_budget: budget, seconds_left: left, seconds_quiet: quiet, seconds_each: pace, spent, failures, batch }) {
  document.title = $("title").textContent = title;
  document.body.classList.toggle("busy", busy);
  if (!batch) $("spent").textContent = `${counted(spent, "evaluation")} spent`;
  $("failures").textContent = batch ? "" : failures;
  $("status").textContent = stopping ? (estimating ? "Ending the estimate" : "Stopping") : `${doing}${progress ? `: ${counted(progress, "evaluation")}` : "…"}`;
  const time = left === null ? "" : `The rest of its ${counted(budget, "evaluation")} will take ${run.state.budget === null ? "at most" : "about"} ${duration(left)}.`;
  const isQuiet = !batch && quiet > Math.max(QUIET, 5 * pace);
  const hang = `No evaluation has finished for ${duration(quiet)}. The simulator may be slow, or may hang. Stop waits for it, unless the run has a timeout.`;
  $("status-detail").classList.toggle("quiet", isQuiet);
  $("status-detail").textContent = isQuiet ? hang : stopping ? "The evaluations under way finish first. All results are kept." : `${estimating ? ESTIMATE : ""} ${time}`;
  if (budget && progress) Object.assign($("progress"), { max: budget, value: progress });
  else $("progress").removeAttribute("value");
  $("stop").disabled = stopping;
  $("stop").hidden = Boolean(batch); // nothing is evaluated here for a laboratory
}

on("status", show);
on("notice", (next) => {
  notice = next;
  $("remedies").replaceChildren(...Object.entries(next?.remedies ?? {}).map(([text, action]) => button(text, action)));
  $("trace-text").textContent = next?.trace ?? "";
  show();
  if (next?.takesFocus) $("dismiss").focus();
});
on("version", () => {
  const { error, traceback, resumable } = run.state;
  if (error) emit("notice", { text: error, trace: traceback, remedies: resumable ? { Resume: () => act("resume", {}) } : {} });
});
$("dismiss").onclick = () => emit("notice", null);
$("stop").onclick = () => {
  run.state.stopping = true;
  show();
  call("stop", {}).catch(() => {}).finally(() => emit("refresh")); // the refresh reports a server that is down
};
