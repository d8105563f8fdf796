// The fleet's sum: by state, by wave, and by what its drafts wait for.

/** @import {Rollout, Site, State} from "./types.js" */
import { attr, button, el, outsideLink, show } from "./dom.js";
import { countSites, fleet, pressed, revisionsInGit, toggle } from "./fleet.js";
import { count, number, sentence, stateNames, states, when } from "./words.js";

const maxReasons = 6;

/** @param {State} state */
export const mark = (state) => el(`i.mark.${state}.${states[state].shape}`);

/**
 * @param {Site[]} sites
 * @returns {[State, number][]} the states that occur, in order
 */
function tally(sites) {
  /** @type {Map<State, number>} */
  const counts = new Map(stateNames.map((state) => [state, 0]));
  for (const { state } of sites) counts.set(state, (counts.get(state) ?? 0) + 1);
  return [...counts].filter(([, n]) => n > 0);
}

/** @param {[State, number][]} counts */
function bar(counts) {
  return el("span.bar", counts.map(([state, n]) => {
    const part = el(`i.${state}`);
    part.style.flexGrow = String(n);
    return part;
  }));
}

/** @param {[State, number]} entry */
function stat([state, n]) {
  const { label } = states[state];
  const pick = () => toggle({ id: state, label, test: (site) => site.state === state });
  return attr(button(".stat", pick, el("b", number(n)), el("span", mark(state), label)), pressed(state));
}

/**
 * Says what Git holds for the sites of a wave. Where that is no longer the latest change, it says which one it is.
 * @param {Site[]} sites
 */
function reach(sites) {
  const undone = sites.filter((site) => site.reached && site.rolledBack).length;
  const held = sites.filter((site) => site.reached).length - undone;
  const of = `of ${number(sites.length)}`;
  if (sites.length === 0) return "no site matches";
  if (undone > 0 && held === 0) return `${number(undone)} ${of} rolled back`;
  const redrafted = sites.filter((site) => site.reached && site.waiting);
  const newer = `${count(redrafted.length, "newer draft")} not in Git`;
  return `${number(held)} ${of} in Git` + (redrafted.length > 0 ? ` at ${revisionsInGit(redrafted)}; ${newer}` : "") +
    (undone > 0 ? `, ${number(undone)} rolled back` : "");
}

/**
 * @param {Rollout} rollout
 * @param {Site[]} sites
 * @param {number} n
 */
function wave(rollout, sites, n) {
  const current = rollout.wave === n;
  const phase = current ? (rollout.stopped ? "stopped" : "current") : n < rollout.wave ? "done" : "";
  const label = `Wave ${n}`;
  const pick = () => toggle({ id: label, label, test: (site) => site.wave === n });
  return attr(
    button(".wave", pick,
      el("span.wave-head", el("b", label), phase && el(`span.tag.${phase}`, phase)),
      bar(tally(sites)),
      el("span.muted", reach(sites)),
      current && rollout.until && el("span.muted", `until ${when(rollout.until)}`)),
    { ...pressed(label), "aria-current": current && "step" });
}

/** Lists what the drafts wait for: first those that need a person, and then each wave. */
function reasons() {
  const keyOf = (/** @type {Site} */ site) => `${site.state} ${site.message}`;
  const rank = (/** @type {Site} */ site) => (site.state === "approved" ? (site.wave ?? 0) : -stateNames.indexOf(site.state));
  const groups = [...Map.groupBy(fleet.sites.filter((site) => site.message), keyOf)]
    .map(([key, sites]) => ({ key, sites, first: /** @type {Site} */ (sites[0]) }))
    .sort((a, b) => rank(a.first) - rank(b.first));
  const rest = groups.splice(maxReasons).reduce((n, { sites }) => n + sites.length, 0);
  return [
    ...groups.map(({ key, sites, first }) => attr(
      button(".reason", () => toggle({ id: key, label: "same verdict", test: (site) => keyOf(site) === key }),
        el("b", mark(first.state), countSites(sites.length)), el("span", sentence(first.message ?? ""))),
      pressed(key))),
    rest > 0 && el("p.muted", `and ${count(rest, "more site")}, whose panels say why they wait`),
    ...[...new Set(fleet.sites.flatMap((site) => site.pullRequest || []))].map((url) => el("p", "Pull request ", outsideLink(url))),
  ];
}

export function drawProgress() {
  const counts = tally(fleet.sites);
  show("progress", el("div.stats", counts.length > 0 ? counts.map(stat) : el("p.muted", countSites(0))), bar(counts));
  const rollout = fleet.frame.set?.rollout;
  /** @type {Site[][]} */
  const waves = Array.from({ length: rollout?.waves ?? 0 }, () => []);
  for (const site of fleet.sites) waves[(site.wave ?? 0) - 1]?.push(site);
  // The sites' waves come from the manager, which may not have answered.
  const placed = waves.some((sites) => sites.length > 0);
  show("waves", rollout && placed && waves.map((sites, i) => wave(rollout, sites, i + 1)));
  show("reasons", reasons());
}
