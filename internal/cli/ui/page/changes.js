// The plan under review. Once it is shown, only the reader replaces it.

/** @import {Failure, Group, Review, SetView, Site} from "./types.js" */
import { call } from "./api.js";
import { decisionButtons } from "./decide.js";
import { attr, button, el, find, show } from "./dom.js";
import { drawFindings } from "./findings.js";
import { changed, countSites, fleet } from "./fleet.js";
import { drawGroup, inReadingOrder, mainOf, sitesAndPackages } from "./groups.js";
import { siteLinks } from "./site.js";
import { count, explain, number, short, spaced } from "./words.js";

const groupsAtOnce = 25;
const changesAtOnce = 60;

/**
 * @typedef {object} Reading
 * @property {string} set
 * @property {string} asked the digest that the set had when it began
 * @property {number} groups how many are drawn
 * @property {Set<number>} whole the groups that are drawn with all their changes
 * @property {Set<number>} unfolded the groups that list each change under its own object
 * @property {Review} [review]
 * @property {string} [error]
 */

/** @type {Reading | undefined} */
let reading;
let drawn = "";
let doubted = false;

async function load() {
  const { name, set } = fleet.frame;
  /** @type {Reading} */
  const mine = { set: name, asked: set?.digest ?? "", groups: groupsAtOnce, whole: new Set(), unfolded: new Set() };
  reading = mine;
  if (fleet.pick?.id.startsWith("group")) fleet.pick = undefined;
  changed();
  try {
    mine.review = await call(`sets/${encodeURIComponent(name)}/review`);
  } catch (error) {
    mine.error = explain(error);
  }
  drawn = "";
  changed();
}

/** @param {SetView} set */
const unpublished = ({ counts }) => counts.awaitingApproval + counts.scheduled + counts.released;

/**
 * Returns those sites of some groups that still exist.
 * @param {Group[]} groups
 */
const sitesIn = (groups) => [...new Set(groups.flatMap((group) => group.sites))].flatMap((name) => fleet.byName.get(name) ?? []);

/** @param {Site} site */
const isSettled = (site) => !site.waiting && site.state !== "drafting";

/**
 * Drops a reading that shows nothing worth keeping, and starts one that is due.
 * @param {SetView | undefined} set
 */
function follow(set) {
  if (reading && set && reading.set === fleet.frame.name) {
    const { review, error, asked } = reading;
    // A removal that is done leaves the plan, which changes its digest.
    const settled = review?.digest === set.digest || (review && set.digest && set.counts.pending === 0);
    const replaced = review?.groups && review.digest !== set.digest && sitesIn(review.groups).every(isSettled);
    const finished = settled && (unpublished(set) === 0 || replaced);
    const blank = (error !== undefined || (review && !review.groups)) && asked !== set.digest;
    if (!finished && !blank) return;
  }
  reading = undefined;
  if (set?.digest && unpublished(set) > 0) void load();
}

/**
 * Returns each target's Hydration, or undefined where it has none.
 * @param {string[]} targets
 */
const sitesOf = (targets) => targets.map((target) => fleet.sites.find((site) => site.target === target)?.name);

/** @param {string[]} [warnings] */
const drawWarnings = (warnings) => el("div", warnings?.map((warning) => el("p.notice.warning", warning)));

/** @param {Failure} failure */
function drawFailure({ reason, message, count: n, targets }) {
  const links = sitesOf(targets).flatMap((name, i) => (name ? siteLinks([name]) : [el("span", targets[i])]));
  return el("article.group.deleting",
    el("header", el("h3", `${countSites(n)} failed`), el("span.tag.remove", spaced(reason))),
    el("p.names.muted", links, n > targets.length && el("span", `and ${number(n - targets.length)} more`)),
    el("pre.cause", message));
}

/**
 * @param {SetView} set
 * @param {Reading} r
 * @param {Review} review
 */
function drawReview(set, r, { digest = "", changed: read, changedSites, severalPackages, warnings = [], groups: all = [] }) {
  // A site whose removal is done has nothing left to show.
  const groups = all.map((group) => ({ ...group, sites: group.sites.filter((name) => !group.deletions || fleet.byName.has(name)) }))
    .filter((group) => group.sites.length > 0);
  const sites = read - all.flatMap((group) => group.sites).length + groups.flatMap((group) => group.sites).length;
  const outdated = () => fleet.frame.set?.digest !== digest;
  const subject = { kind: /** @type {const} */ ("PackageVariantSet"), name: r.set };
  /** @param {() => unknown} change */
  const then = (change) => () => {
    change();
    changed();
  };
  const ordered = inReadingOrder(groups);
  const main = mainOf(groups);
  const unit = severalPackages ? "package" : "site";
  const undrawn = ordered.slice(r.groups).reduce((n, group) => n + group.sites.length, 0);
  const since = sites - unpublished(set);
  return [
    el("div.card-head.pinned",
      el("div", el("h2", `Changes in ${sitesAndPackages(changedSites, sites)}`),
        el("span.muted", `${count(groups.length, "group")} of plan `, attr(el("code", short(digest)), { title: digest }), !outdated() && since > 0 && `, ${number(since)} published since`)),
      sites > 0 && decisionButtons({ subject, digest, sites: () => sitesIn(groups), autoRollback: set.autoRollback, outdated }),
      outdated() && attr(el("p.notice.outdated",
        el("span", set.digest ? "The plan has changed. This is still the one that you were reading." : "The plan is being drafted again. This is the one that you were reading."),
        set.digest && button("", load, "Show the new plan")), { role: "alert" })),
    drawWarnings(warnings),
    drawFindings(fleet.frame.findings, siteLinks),
    el("div", set.failures?.map(drawFailure)),
    el("div", ordered.slice(0, r.groups).map((group, i) => drawGroup(group, i, {
      main: group === main, limit: r.whole.has(i) ? Infinity : changesAtOnce, extend: then(() => r.whole.add(i)),
      unfolded: r.unfolded.has(i), toggleFold: then(() => r.unfolded.delete(i) || r.unfolded.add(i)),
    }))),
    groups.length > r.groups && button(".more", then(() => (r.groups *= 4)),
      `${count(groups.length - r.groups, "more group")}, of ${count(undrawn, unit)}: show more`),
  ];
}

const nothingWaits = () => (fleet.doubt ? "Whether a change waits is not known." : "No change is waiting.");

/** @param {SetView} set */
function drawWait(set) {
  const words = reading ? "Comparing the drafts with Git…" : set.digest ? nothingWaits() : "There is no plan yet.";
  // A veto must not depend on the way to the drafts.
  const { digest } = set;
  const veto = reading?.error && decisionButtons({
    subject: { kind: "PackageVariantSet", name: reading.set }, digest, sites: () => fleet.sites.map((site) => ({ ...site, approvable: false })),
    outdated: () => fleet.frame.set?.digest !== digest,
  });
  return [
    el("div.card-head", el("div", el("h2", "Changes")), veto),
    drawWarnings(fleet.frame.warnings),
    drawFindings(fleet.frame.findings, siteLinks),
    el("div", set.failures?.map(drawFailure)),
    reading?.error ? el("p.notice.bad", el("span", reading.error), button("", load, "Try again")) : el("p.calm", words),
  ];
}

export function drawChanges() {
  const { set } = fleet.frame;
  // A review that failed for want of the manager is worth another try once that is back.
  if (doubted && !fleet.doubt && reading?.error) reading = undefined;
  doubted = fleet.doubt !== "";
  follow(set);
  if (!set) {
    drawn = "";
    const waiting = fleet.sites.filter((site) => site.waiting).map((site) => site.name);
    show("changes", el("div.card-head", el("h2", "Changes")), drawWarnings(fleet.frame.warnings), drawFindings(fleet.frame.findings, siteLinks),
      el("p.calm", waiting.length > 0 ? "Each of these sites is reviewed on its own." : nothingWaits()), el("p.names", siteLinks(waiting, 50)));
    return;
  }
  // A review can be long, and most frames change nothing in it.
  const inputs = JSON.stringify([set.digest, set.failures, set.failures?.map((f) => sitesOf(f.targets)), unpublished(set), set.autoRollback, fleet.pick?.id,
    fleet.sites.length, fleet.sites.filter((site) => site.approvable).length, fleet.sites.filter((site) => site.rejectable).length,
    fleet.doubt, fleet.frame.findings, fleet.frame.warnings, fleet.frame.unit, fleet.frame.session,
    reading && [reading.asked, reading.groups, reading.whole.size, reading.unfolded.size, reading.error, reading.review?.digest]]);
  if (inputs === drawn) return;
  drawn = inputs;
  const card = find("changes", HTMLElement);
  const focused = card.contains(document.activeElement);
  show("changes", reading?.review ? drawReview(set, reading, reading.review) : drawWait(set));
  // The button that had the focus may be gone.
  if (focused && (!card.contains(document.activeElement) || document.activeElement?.matches(":disabled"))) card.focus({ preventScroll: true });
}
