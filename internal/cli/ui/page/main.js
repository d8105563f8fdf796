// Follows one set, and draws what surrounds the map and the changes.

/** @import {Decision, Session} from "./types.js" */
import { call, frames } from "./api.js";
import { drawChanges } from "./changes.js";
import { drawQuestion } from "./decide.js";
import { attr, button, el, find, show } from "./dom.js";
import { apply, changed, fleet, noSet, watch } from "./fleet.js";
import { drawMap } from "./map.js";
import { drawProgress } from "./progress.js";
import { drawSite, siteLinks } from "./site.js";
import { count, explain, number, place, sentence, spaced, when } from "./words.js";

const retryInterval = 2000;

let connection = new AbortController();
/** Why no frames arrive. */
let lost = "";

/** @param {string} name a set, or "" for the server's choice */
async function follow(name) {
  connection.abort();
  connection = new AbortController();
  const { signal } = connection;
  while (!signal.aborted) {
    let whole = true;
    try {
      fleet.session = /** @type {Session} */ (await call("session"));
      for await (const frame of frames(name, signal)) {
        if (signal.aborted) return;
        if (whole && frame.name) history.replaceState(null, "", "?set=" + encodeURIComponent(frame.name));
        apply(frame, whole);
        [name, lost, whole] = [frame.name, "", false];
      }
    } catch (error) {
      if (signal.aborted) return;
      lost = whole ? explain(error) : "The connection to `sluice ui` is lost";
      changed();
    }
    await new Promise((resolve) => setTimeout(resolve, retryInterval));
  }
}

/** @param {string} name */
const titleOf = (name) => (name === noSet ? "Without a set" : name);

function drawShell() {
  const { session, frame: { sets, name, set, trouble } } = fleet;
  const problem = lost || trouble;
  const known = sets.some((tab) => tab.name === name);
  document.title = name ? `${titleOf(name)} · Sluice` : "Sluice";
  show("live", problem ? "Not live" : "Live");
  find("live", HTMLElement).className = problem ? "live failed" : "live healthy";
  show("trouble", problem && `${problem}.${known ? " What you see may be out of date." : ""}`);
  show("who", session && [el("b", session.user), ` in ${session.namespace}`]);
  show("sets", sets.map((tab) => attr(
    button("", () => follow(tab.name), titleOf(tab.name), tab.awaiting > 0 && attr(el("span.badge", number(tab.awaiting)), { title: "Awaiting approval" })),
    { "aria-current": tab.name === name && "page" })));
  show("empty", !known && !problem && session && (name
    ? `There is no set ${name} in namespace ${session.namespace}.`
    : `Namespace ${session.namespace} has no set yet. Apply one, or choose another namespace with -n.`));
  find("fleet", HTMLElement).hidden = !known;
  show("headline",
    el("div", el("h1", titleOf(name)), set && el(`span.tag.${tone(set.reason)}`, spaced(set.reason)),
      el("span.muted", count(fleet.sites.length, "site"), set && ` from ${place(set.upstream)}`)),
    set && el("p", sentence(set.message)));
}

/** @param {string} reason */
function tone(reason) {
  if (reason === "Published") return "done";
  if (reason === "AwaitingApproval") return "waiting";
  return ["Progressing", "Publishing", "Scheduled", "Suspended", "NoTargets"].includes(reason) ? "current" : "stopped";
}

/** @param {Decision} d */
function drawDecision(d) {
  const approves = d.decision === "Approve";
  return el("li",
    el("div", el("b", d.approver), el(`span.tag.${d.open ? (approves ? "done" : "stopped") : "spent"}`, approves ? "approved" : "rejected"),
      d.site && siteLinks([d.site]), d.selector && el("code", d.selector), el("time.muted", when(d.time))),
    d.comment && el("q", d.comment),
    el("p.muted", sentence(d.message)),
    d.open && !approves && el("p.muted", "To lift it: ", el("code", `kubectl -n ${fleet.session?.namespace} delete approval/${d.name}`)));
}

function drawDecisions() {
  const { decisions } = fleet.frame;
  show("decisions", decisions && [el("div.card-head", el("h2", "Decisions")), el("ul", decisions.map(drawDecision))]);
}

const dark = matchMedia("(prefers-color-scheme: dark)");
dark.addEventListener("change", changed);
const root = document.documentElement;
root.style.colorScheme = localStorage.getItem("theme") ?? "";
find("theme", HTMLElement).addEventListener("click", () => {
  const isDark = root.style.colorScheme ? root.style.colorScheme === "dark" : dark.matches;
  localStorage.setItem("theme", (root.style.colorScheme = isDark ? "light" : "dark"));
  changed();
});

addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z/]$/.test(event.key)) return;
  const scope = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.querySelector("main");
  const target = scope?.querySelector(`[aria-keyshortcuts="${event.key}"]`);
  if (!(target instanceof HTMLElement)) return;
  event.preventDefault();
  target.focus();
  if (target instanceof HTMLButtonElement) target.click();
});

for (const view of [drawShell, drawProgress, drawChanges, drawDecisions, drawSite, drawQuestion, drawMap]) watch(view);
void follow(new URLSearchParams(location.search).get("set") ?? "");
