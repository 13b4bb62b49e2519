// The header's counts, and the bar that keeps progress, Stop and errors in sight.

import { $, counted } from "./controls.js";
import { call, emit, on, run } from "./run.js";

const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const ESTIMATE = "This finds how good and how poor each objective can be, out of the first budget. You need not wait: type your aspirations and search.";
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
  $("go-on").hidden = Boolean(offline) || !notice?.goOn;
  $("dismiss").hidden = Boolean(offline);
  if (state) showProgress(state);
}

function showProgress({ title, busy, doing, estimating, stopping, progress, progress_budget: budget, seconds_left: left, spent, failures, batch }) {
  document.title = $("title").textContent = title;
  document.body.classList.toggle("busy", busy);
  $("spent").textContent = `${counted(spent, "evaluation")} spent`;
  $("failures").textContent = failures;
  $("status").textContent = stopping ? (estimating ? "Ending the estimate" : "Stopping") : `${doing}${progress ? `: ${counted(progress, "evaluation")}` : "…"}`;
  const time = left === null ? "" : `The rest of its ${counted(budget, "evaluation")} will take about ${duration(left)}.`;
  $("status-detail").textContent = stopping ? "The evaluations under way finish first. All results are kept." : `${estimating ? ESTIMATE : ""} ${time}`;
  if (budget && progress) Object.assign($("progress"), { max: budget, value: progress });
  else $("progress").removeAttribute("value");
  $("stop").disabled = stopping;
  $("stop").hidden = Boolean(batch); // nothing is evaluated here for a laboratory
}

on("status", show);
on("notice", (next) => ((notice = next), show()));
on("version", () => run.state.error && emit("notice", { text: run.state.error }));
$("dismiss").onclick = () => emit("notice", null);
$("go-on").onclick = () => notice.goOn();
$("stop").onclick = () => {
  run.state.stopping = true;
  show();
  call("stop", {}).catch(() => {}).finally(() => emit("refresh")); // the refresh reports a server that is down
};
