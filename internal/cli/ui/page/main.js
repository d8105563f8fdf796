// Follows one set, and draws what surrounds the map and the changes.

import { begin, here, setSet } from "./address.js";
import { frames } from "./api.js";
import { drawChanges } from "./changes.js";
import { drawQuestion } from "./decide.js";
import { drawDecisions } from "./decisions.js";
import { attr, button, el, find, show } from "./dom.js";
import { apply, changed, countSites, fleet, noSet, revisionsInGit, watch } from "./fleet.js";
import { drawMap } from "./map.js";
import { drawProgress } from "./progress.js";
import { drawSite, showSite } from "./site.js";
import { explain, number, pause, place, sentence, spaced, withLocalTimes } from "./words.js";

const retryInterval = 2000;

let connection = new AbortController();

/** @param {string} name a set, or "" for the server's choice */
async function follow(name) {
  connection.abort();
  connection = new AbortController();
  const { signal } = connection;
  while (!signal.aborted) {
    let whole = true;
    try {
      for await (const frame of frames({ set: name, site: here().site }, signal)) {
        if (signal.aborted) return;
        if (whole && frame.name) setSet(frame.name);
        apply(frame, whole);
        [name, whole] = [frame.name, false];
      }
    } catch (error) {
      if (signal.aborted) return;
      fleet.doubt = whole ? explain(error) : "The connection to `sluice ui` is lost";
      changed();
    }
    await pause(retryInterval);
  }
}

/** @param {string} name */
const titleOf = (name) => (name === noSet ? "Without a set" : name);

function drawShell() {
  const { session, sets, name, set } = fleet.frame;
  const problem = fleet.doubt;
  const known = sets.some((tab) => tab.name === name);
  document.title = name ? `${titleOf(name)} · Sluice` : "Sluice";
  show("live", problem ? "Not live" : "Live");
  find("live", HTMLElement).className = problem ? "live failed" : "live healthy";
  show("trouble", problem && `${known ? "States may be old. " : ""}${sentence(problem)}.`);
  show("who", session && [el("b", session.user), ` in ${session.namespace}`]);
  show("sets", sets.map((tab) => attr(
    button("", () => follow(tab.name), el("span.name", titleOf(tab.name)), tab.awaiting > 0 && attr(el("span.badge", number(tab.awaiting)), { title: "Awaiting approval" })),
    { "aria-current": tab.name === name && "page", title: titleOf(tab.name) })));
  show("empty", !known && !problem && session && (name
    ? `There is no set ${name} in namespace ${session.namespace}.`
    : `Namespace ${session.namespace} has no set yet. Apply one, or choose another namespace with -n.`));
  find("fleet", HTMLElement).hidden = !known;
  const pinned = fleet.sites.filter((site) => site.rolledBack);
  show("headline",
    el("div", el("h1", titleOf(name)), set && el(`span.tag.${problem ? "spent" : tone(set.label)}`, spaced(set.label)),
      el("span.muted", countSites(fleet.sites.length), set && ` from ${place(set.upstream)}`,
        pinned.length > 0 && `, ${number(pinned.length)} of them pinned to ${revisionsInGit(pinned)}`)),
    set && el("p", sentence(withLocalTimes(set.message))));
}

/** @param {string} label */
function tone(label) {
  if (label === "Published") return "done";
  if (label === "AwaitingApproval" || label === "Pinned") return "waiting";
  return ["Progressing", "Publishing", "Scheduled", "Suspended", "NoTargets"].includes(label) ? "current" : "stopped";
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

addEventListener("popstate", () => {
  const { set, site } = here();
  if (set && set !== fleet.frame.name) void follow(set);
  showSite(site);
});
begin();
showSite(here().site);
void follow(here().set);
