// Draws the groups of a review: each distinct change once.

/** @import {Change, Group, Shared, Value} from "./types.js" */
import { attr, button, el } from "./dom.js";
import { pressed, toggle } from "./fleet.js";
import { openSite, siteLinks } from "./site.js";
import { count, number } from "./words.js";

/** @param {Value} value */
function varying({ distinct, samples }) {
  if (distinct <= 1) return [samples[0]?.text ?? ""];
  const more = distinct - samples.length;
  return [
    ...samples.map(({ text, sites, site }) =>
      attr(button(".sample", () => openSite(site), text, sites > 1 && el("small", ` ×${number(sites)}`)), { title: `As in ${site}` })),
    more > 0 && el("small", count(more, "more value")),
  ];
}

/**
 * @param {"del" | "ins"} side
 * @param {Value | undefined} value
 */
const line = (side, value) => value && el(`${side}.line`, el("span", varying(value)));

/** @param {string} field breaks at its dots */
const path = (field) => el("code.path", field.split(/(?=[.[])/).flatMap((part) => [part, el("wbr")]));

/** @param {Change} change */
const drawChange = ({ op, field, before, after, steps }) => (field || before || after) &&
  el("div.change", field && path(field), steps ? line("ins", steps) : [line("del", before), line("ins", after)],
    op === "omit" && el("del.line", "missing, though the main change has it"));

/**
 * Draws each object with its changes. The CRDs' summaries go last, so that a workload's change stands out.
 * @param {Change[]} changes
 * @param {(change: Change) => boolean} listed is false for a change that only brings its CRD's summary
 */
function objects(changes, listed) {
  const byObject = [...Map.groupBy(changes, ({ kind, name }) => JSON.stringify([kind, name])).values()];
  return byObject.sort((a, b) => Number(!!a[0]?.crd) - Number(!!b[0]?.crd)).map((fields) => {
    const [first] = fields;
    return first && el("div.object",
      el("h4", !first.field && el(`span.tag.${first.op}`, first.op), el("span.kind", first.kind), el("span", varying(first.name))),
      first.crd?.breaking?.map((effect) => el("p.effect", el("span.tag.remove", "can break"), " ", effect)),
      first.crd?.harmless?.map((effect) => el("p.effect.muted", effect)),
      fields.filter(listed).map(drawChange),
      first.more ? el("small", `A site's own diff shows ${count(first.more, "more field")}.`) : undefined);
  });
}

/** @param {Shared} shared */
function drawShared({ objects: all, changes }) {
  const named = all.slice(0, 3).map(({ kind, name }, i) => el("span", i > 0 && ", ", kind, " ", varying(name)));
  return el("div.object.shared",
    el("h4", `Each of ${count(all.length, "object")}`,
      el("span.kind", named, all.length > named.length && ` and ${number(all.length - named.length)} more`)),
    changes.map(drawChange));
}

/**
 * Puts the groups that delete first. The main change, which a review has last, leads those of its kind,
 * so that no group refers to one below it.
 * @param {Group[]} groups
 */
export function inReadingOrder(groups) {
  const mainFirst = [...groups.slice(-1), ...groups.slice(0, -1)];
  return [...mainFirst.filter((group) => group.deletions), ...mainFirst.filter((group) => !group.deletions)];
}

/**
 * Returns the group that others refer to, if any does.
 * @param {Group[]} groups in the review's order
 */
export function mainOf(groups) {
  return groups.some(({ also, changes }) => also || changes?.some(({ op }) => op === "omit")) ? groups.at(-1) : undefined;
}

/**
 * Counts sites, and their packages too where a site has several.
 * @param {number | undefined} sites
 * @param {number} packages
 */
export function sitesAndPackages(sites, packages) {
  return sites && sites < packages ? `${count(sites, "site")} (${count(packages, "package")})` : count(packages, "site");
}

/**
 * @typedef {object} GroupView
 * @property {boolean} main is set if other groups refer to it
 * @property {number} limit the most changes to draw
 * @property {() => void} extend raises that
 * @property {boolean} unfolded
 * @property {() => void} toggleFold
 */

/**
 * @param {Group} group
 * @param {number} index
 * @param {GroupView} view
 */
export function drawGroup({ action, sites, siteCount, deletions, also, changes = [], shared = [] }, index, view) {
  const { main, limit, extend, unfolded, toggleFold } = view;
  const id = `group ${index}`;
  const highlight = () => {
    const names = new Set(sites);
    toggle({ id, label: `Group ${index + 1}`, test: (site) => names.has(site.name) });
  };
  const listed = (/** @type {Change} */ change) => unfolded || !change.folded;
  const folded = changes.filter((change) => change.folded).length;
  const shown = changes.filter((change) => listed(change) || change.crd);
  // No limit may keep a reader from what can break.
  const drawn = shown.filter((change, i) => i < limit || change.crd?.breaking);
  return el(deletions ? "article.group.deleting" : "article.group",
    el("header",
      el("h3", sitesAndPackages(siteCount, sites.length)), el(`span.tag.${action}`, action), deletions && el("span.tag.remove", "deletes"),
      main && el("span.tag", "main change"), attr(button(".quiet", highlight, "Show on map"), pressed(id))),
    el("p.names", siteLinks(sites)),
    also && el("p.muted", changes.length > 0 ? "The main change, shown above, and also:" : "The main change, shown above."),
    changes.length === 0 && !also && el("p.muted", "No file changes but the lock."),
    el("div", objects(drawn, listed)),
    el("div", shown.length > drawn.length && button(".more", extend, `Show ${count(shown.length - drawn.length, "more change")}`)),
    el("div", unfolded ? [] : shared.map(drawShared)),
    folded > 0 && attr(button(".fold", toggleFold, `${unfolded ? "Fold" : "Unfold"} ${count(folded, "change")}`),
      { "aria-expanded": String(unfolded) }));
}
