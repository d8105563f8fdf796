// Draws what a cluster would object to: each finding once.

/** @import {FindingGroup, Findings} from "./types.js" */
import { el } from "./dom.js";
import { countSites } from "./fleet.js";
import { count, number, sentence } from "./words.js";

/** @typedef {(names: string[]) => (HTMLElement | false)[]} Links */

/**
 * @param {FindingGroup} group
 * @param {Links} [links]
 */
function drawFinding({ count: n, sites, example, varies }, links) {
  const { check, policy, object, field, message, file, waiver } = example;
  const named = sites.slice(0, 3);
  return el("div.object.finding",
    el("h4", el("span.tag", policy ? `${check} ${policy}` : check), el("span", object), file && el("code.muted", file)),
    el("p", field && [el("code", field), ": "], message),
    waiver && el("p", "Waived because: ", el("q", waiver)),
    links && el("p.names.muted", links(named), n > named.length && el("span", `and ${number(n - named.length)} more`),
      varies && el("span", `(shown as at ${sites[0]})`)));
}

/**
 * @param {Findings[] | undefined} all
 * @param {Links} [links] leads to the sites, unless the findings are those of one
 */
export function drawFindings(all, links) {
  return el("div.findings", all?.map(({ outcome, meaning, sites, groups, moreGroups, notes }) =>
    el(outcome === "Held" || outcome === "Replaced" ? "article.group.deleting" : "article.group",
      el("header", el("h3", links ? `${countSites(sites)}: ${meaning}` : sentence(meaning))),
      groups.map((group) => drawFinding(group, links)),
      moreGroups ? el("p.notice", `Left out: ${count(moreGroups, "more finding")}. Open a site to see its own.`) : undefined,
      notes?.map((note) => el("p.muted", note)))));
}
