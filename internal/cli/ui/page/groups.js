// Draws the groups of a review: each distinct change once.

/** @import {Change, Group, Value} from "./types.js" */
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

/** @param {Change[]} changes */
function objects(changes) {
  const byObject = Map.groupBy(changes, ({ kind, name }) => JSON.stringify([kind, name]));
  return [...byObject.values()].map((fields) => {
    const [first] = fields;
    return first && el("div.object",
      el("h4", !first.field && el(`span.tag.${first.op}`, first.op), el("span.kind", first.kind), el("span", varying(first.name))),
      fields.map(({ op, field, before, after, steps }) => (field || before || after) &&
        el("div.change", field && path(field), steps ? line("ins", steps) : [line("del", before), line("ins", after)],
          op === "omit" && el("del.line", "missing, though the last group has it"))),
      first.more ? el("small", `A site's own diff shows ${count(first.more, "more field")}.`) : undefined);
  });
}

/**
 * @param {Group} group
 * @param {number} index
 * @param {number} limit the most changes to draw
 * @param {() => void} extend raises it
 */
export function drawGroup({ action, sites, deletions, also, changes = [] }, index, limit, extend) {
  const id = `group ${index}`;
  const highlight = () => {
    const names = new Set(sites);
    toggle({ id, label: `Group ${index + 1}`, test: (site) => names.has(site.name) });
  };
  return el(deletions ? "article.group.deleting" : "article.group",
    el("header",
      el("h3", count(sites.length, "site")), el(`span.tag.${action}`, action), deletions && el("span.tag.remove", "deletes"),
      attr(button(".quiet", highlight, "Show on map"), pressed(id))),
    el("p.names", siteLinks(sites)),
    also && el("p.muted", changes.length > 0 ? "All changes of the last group, and also:" : "The same changes as the last group."),
    changes.length === 0 && !also && el("p.muted", "No file changes but the lock."),
    objects(changes.slice(0, limit)),
    changes.length > limit && button(".more", extend, `Show ${count(changes.length - limit, "more change")}`));
}
