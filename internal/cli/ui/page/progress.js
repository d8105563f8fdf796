// The fleet's sum: by state, and by wave.

/** @import {SetView, Site, State} from "./types.js" */
import { attr, button, el, show } from "./dom.js";
import { fleet, pressed, toggle } from "./fleet.js";
import { count, number, stateNames, states, when } from "./words.js";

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
 * @param {SetView} set
 * @param {Site[]} sites
 * @param {number} n
 */
function wave({ rollout }, sites, n) {
  const done = sites.filter((site) => !site.waiting && site.state !== "drafting" && site.state !== "failed" && site.state !== "suspended");
  const current = rollout?.wave === n;
  const phase = !rollout ? "" : current ? (rollout.stopped ? "stopped" : "current") : n < rollout.wave ? "done" : "";
  const label = `Wave ${n}`;
  const pick = () => toggle({ id: label, label, test: (site) => site.wave === n });
  return attr(
    button(".wave", pick,
      el("span.wave-head", el("b", label), phase && el(`span.tag.${phase}`, phase)),
      bar(tally(sites)),
      el("span.muted", sites.length === 0 ? "no site matches" : `${number(done.length)} of ${number(sites.length)} in Git`),
      current && rollout.until && el("span.muted", `until ${when(rollout.until)}`)),
    { ...pressed(label), "aria-current": current && "step" });
}

export function drawProgress() {
  const counts = tally(fleet.sites);
  show("progress", el("div.stats", counts.length > 0 ? counts.map(stat) : el("p.muted", count(0, "site"))), bar(counts));
  const { set } = fleet.frame;
  /** @type {Site[][]} */
  const waves = Array.from({ length: set?.waves ?? 0 }, () => []);
  for (const site of fleet.sites) waves[(site.wave ?? 0) - 1]?.push(site);
  show("waves", set && waves.map((sites, i) => wave(set, sites, i + 1)));
}
