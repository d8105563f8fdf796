// What the page knows, and what the reader has picked.

/** @import {Frame, Site} from "./types.js" */
import { count } from "./words.js";

/** @typedef {{id: string, label: string, test: (site: Site) => boolean}} Pick */

export const fleet = {
  /** @type {Frame} */
  frame: { sets: [], name: "", unit: "site" },
  /** @type {Map<string, Site>} */
  byName: new Map(),
  /** @type {Site[]} in the order of their names */
  sites: [],
  /** @type {Pick | undefined} the sites to highlight */
  pick: undefined,
  /** Why all this may be old, or "". */
  doubt: "",
};

/** The name under which the server lists Hydrations without a set. */
export const noSet = "-";

/** @type {(() => void)[]} */
const views = [];
let scheduled = false;

/** @param {() => void} draw is called after every change, at most once a frame */
export function watch(draw) {
  views.push(draw);
}

export function changed() {
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    for (const draw of views) draw();
  });
}

/** What a row means by the fields that it leaves out. */
const blank = {
  version: "", message: "", failure: "", pullRequest: "", inGit: "", wave: 0, reached: false, rolledBack: false,
  waiting: false, approvable: false, deletes: false, rejectable: false, rejectedBy: "",
};

/**
 * @param {Frame} frame
 * @param {boolean} whole
 */
export function apply(frame, whole) {
  if (frame.name !== fleet.frame.name) fleet.pick = undefined;
  if (whole) fleet.byName.clear();
  let resort = whole || frame.gone !== undefined;
  for (const name of frame.gone ?? []) fleet.byName.delete(name);
  for (const site of frame.sites ?? []) {
    const known = fleet.byName.get(site.name);
    if (known) {
      Object.assign(known, blank, site);
    } else {
      fleet.byName.set(site.name, site);
      resort = true;
    }
  }
  if (resort) fleet.sites = [...fleet.byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  fleet.frame = frame;
  fleet.doubt = frame.trouble ?? "";
  changed();
}

/** @param {Pick} pick is highlighted, or no longer */
export function toggle(pick) {
  fleet.pick = fleet.pick?.id === pick.id ? undefined : pick;
  changed();
}

/** @param {number} n counts rows, which are packages where a site has several */
export const countSites = (n) => count(n, fleet.frame.unit);

/** @param {Site[]} sites */
export const revisionsInGit = (sites) => [...new Set(sites.flatMap((site) => site.inGit || []))].sort().slice(0, 3).join(", ");

/** @param {string} id */
export const pressed = (id) => ({ "aria-pressed": String(fleet.pick?.id === id) });

/** @type {(site: Site, key: string) => string | undefined} */
export const labelOf = (site, key) => (site.labels && Object.hasOwn(site.labels, key) ? site.labels[key] : undefined);
