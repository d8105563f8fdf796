// One site: its status, diff, files and history.

/** @import {Publication, Site, SiteView} from "./types.js" */
import { goToPackage, goToSite } from "./address.js";
import { call } from "./api.js";
import { decisionButtons } from "./decide.js";
import { attr, button, el, find, outsideLink, update } from "./dom.js";
import { drawFindings } from "./findings.js";
import { changed, fleet, noSet } from "./fleet.js";
import { mark } from "./progress.js";
import { count, explain, number, place, sentence, short, states, when } from "./words.js";

const linesAtOnce = 2000;
const packagesInterval = 4000;

const dialog = find("site", HTMLDialogElement);

/**
 * @typedef {object} Visit
 * @property {string} name
 * @property {number} lines how many of a diff are drawn
 * @property {string} [version] of the Hydration when it was last asked for
 * @property {number} [asked] when that was
 * @property {boolean} [loading]
 * @property {boolean} [seen] is set once the fleet has had the site
 * @property {boolean} [doubted] is set while the states may be old
 * @property {SiteView} [view]
 * @property {SiteView} [newer] has another draft than the one that is being read
 * @property {string} [error]
 * @property {string} [tab]
 * @property {string} [path]
 */

/** @type {Visit | undefined} */
let visit;
let drawn = "";

/** @param {string} name */
export function openSite(name) {
  goToSite(name);
  showSite(name);
}

/** @param {string} name is the site in the page's address, or "" */
export function showSite(name) {
  if (name === "") return dialog.close();
  visit = { name, lines: linesAtOnce };
  drawn = "";
  dialog.replaceChildren();
  draw(visit);
  if (!dialog.open) dialog.showModal();
  changed();
}

/**
 * Names the first sites, each with a way to it, and counts the rest.
 * @param {string[]} names
 */
export function siteLinks(names, limit = 3) {
  return [
    ...names.slice(0, limit).map((name) => button(".link", () => openSite(name), name)),
    names.length > limit && el("span.muted", `and ${number(names.length - limit)} more`),
  ];
}

/**
 * @param {Visit} v
 * @param {Partial<Visit>} change
 */
function alter(v, change) {
  Object.assign(v, change);
  drawn = "";
  changed();
}

/** @param {Visit} v */
async function load(v) {
  v.loading = true;
  try {
    /** @type {SiteView} */
    const view = await call("sites/" + encodeURIComponent(v.name));
    const replaced = v.view?.digest && (view.unread || (view.digest && view.digest !== v.view.digest));
    alter(v, { loading: false, error: undefined, ...(replaced ? { newer: view } : { view, newer: undefined }) });
  } catch (error) {
    alter(v, { loading: false, error: explain(error) });
  }
}

/**
 * @param {Visit} v
 * @param {string} diff
 */
function drawDiff(v, diff) {
  const lines = diff.trimEnd().split("\n");
  /** @type {(line: string, i: number) => string} */
  const kind = (line, i) => {
    const heading = (/** @type {number} */ at) => lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ") && lines[at + 2]?.startsWith("@@");
    if (heading(i) || heading(i - 1)) return "b";
    return line.startsWith("@@") ? "span.hunk" : line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
  };
  return el("div",
    el("pre.code.diff", lines.slice(0, v.lines).map((line, i) => el(kind(line, i), line + "\n"))),
    lines.length > v.lines && button(".more", () => alter(v, { lines: v.lines * 4 }), `${count(lines.length - v.lines, "more line")}: show more`));
}

/**
 * @param {Visit} v
 * @param {SiteView} view
 */
function drawFiles(v, { files = [], digest, unread }) {
  const open = files.find((file) => file.path === v.path) ?? files[0];
  if (!open) return el("p.calm", unread ? "The files could not be read." : "There are no files.");
  return el("div",
    el("p.names", el("span.muted", digest ? "In the draft:" : "In Git:"),
      files.map(({ path }) => attr(button(".file", () => alter(v, { path }), path), { "aria-pressed": String(path === open.path) }))),
    el("pre.code", open.text),
    open.cut && el("p.notice", "The file is longer than this page shows."));
}

/** @param {Publication[]} history */
function drawHistory(history) {
  if (history.length === 0) return el("p.calm", "Nothing has been published yet.");
  return el("div.scrolls", el("table",
    el("thead", el("tr", ["Commit", "Time", "Revision", "Approvers", "Health"].map((title) => el("th", title)))),
    el("tbody", history.map((p) => el("tr",
      el("td", el("code", short(p.commit))), el("td", when(p.time)),
      el("td", p.revision, p.rollback && el("span.tag.stopped", "rollback")),
      el("td", p.approvers?.join(", ") ?? "automatic", p.emergency && el("span.tag.stopped", "emergency"),
        p.outOfTurn && el("span.tag.stopped", "merged out of turn"),
        p.comments?.map((comment) => el("p", el("q", comment)))),
      el("td", p.health ?? "–"))))));
}

/** @param {SiteView} view */
function drawPackages({ name, packages = [] }) {
  if (packages.length === 0) return undefined;
  return el("div.scrolls.packages", el("table",
    el("thead", el("tr", ["Package", "Set", "In Git", "State"].map((title) => el("th", title)))),
    el("tbody", packages.map((p) => el("tr",
      el("td", p.name === name ? el("b", p.folder) : button(".link", () => goToPackage(p.set, p.name), p.folder)),
      el("td", p.set === noSet ? "–" : p.set), el("td", p.inGit ?? "–"),
      el("td", el("span.state", mark(p.state), states[p.state].label), p.message && el("p.muted", sentence(p.message))))))));
}

/**
 * @param {Site} site
 * @param {SiteView} view
 */
function drawFacts(site, { message, health, upstream, downstream, digest, drift, labels = {}, warnings = [], waiting }) {
  // A Hydration's own message says that its draft awaits approval, whoever has decided on it.
  const own = waiting && site.state !== "awaiting" ? "" : sentence(message);
  const verdict = site.state === "unknown" ? "Its draft is not in Git. Only the manager knows why." : sentence(site.message ?? "");
  const status = [sentence(site.failure ?? ""), verdict, !site.failure && own].flatMap((line) => (line ? [el("p", line)] : []));
  /** @type {[string, string | HTMLElement[] | undefined][]} */
  const facts = [
    ["Status", status], ["Pull request", site.pullRequest ? [outsideLink(site.pullRequest)] : undefined],
    ["Health", health], ["Blueprint", place(upstream)], ["In Git", site.inGit], ["Folder", place(downstream)],
    ["Draft", digest && [attr(el("code", short(digest)), { title: digest })]],
    ["Edited in Git", drift && [drift.author ?? "yes", short(drift.commit ?? "")].join(" ")],
    ["Labels", Object.entries(labels).map(([key, value]) => el("span.tag", `${key}=${value}`))],
    ["Warnings", warnings.map((warning) => el("p", warning))],
  ];
  return el("dl", facts.flatMap(([term, detail]) => (detail?.length ? [el("dt", term), el("dd", detail)] : [])));
}

/**
 * @param {Visit} v
 * @param {SiteView} view
 */
function drawTabs(v, view) {
  /** @type {Record<string, () => HTMLElement>} */
  const tabs = { Files: () => drawFiles(v, view), History: () => drawHistory(view.history ?? []) };
  const all = view.digest ? { Diff: () => drawDiff(v, view.diff || sentence(view.action ?? "")), ...tabs } : tabs;
  const names = Object.keys(all);
  const open = names.find((name) => name === v.tab) ?? names[0];
  return [
    el("nav.tabs", names.map((tab) => attr(button("", () => alter(v, { tab }), tab), { "aria-pressed": String(tab === open) }))),
    Object.entries(all).find(([name]) => name === open)?.[1](),
  ];
}

/**
 * @param {Visit} v
 * @param {Site} site
 */
function drawBody(v, site) {
  const { view, newer } = v;
  if (!site.version) return [el("p.notice.bad", sentence(site.failure ?? "")), el("p.calm", "This target has no Hydration yet.")];
  const problem = v.error ?? view?.unread;
  return [
    el("div",
      newer && attr(el("p.notice.outdated", el("span", "The site has changed. This is still the draft that you were reading."),
        button("", () => alter(v, { view: newer, newer: undefined }), "Show the new draft")), { role: "alert" }),
      problem && el("p.notice.bad", el("span", sentence(problem)), button("", () => load(v), "Try again"))),
    ...(view ? [drawFacts(site, view), el("div", drawPackages(view)), drawFindings(view.findings), ...drawTabs(v, view)] : [!problem && el("p.calm", "Reading…")]),
  ];
}

/** @param {Visit} v has no site in the fleet */
function describeAbsence(v) {
  if (v.seen) return v.view ? "This site has been removed." : "This site is no longer in the list.";
  return fleet.frame.session ? "There is no such site here. It may have been removed." : "Reading…";
}

/** @param {Visit} v */
function draw(v) {
  const { name, view } = v;
  const site = fleet.byName.get(name);
  const offer = view?.digest && site?.waiting && {
    subject: { kind: /** @type {const} */ ("Hydration"), name }, digest: view.digest,
    sites: () => [fleet.byName.get(name) ?? []].flat(),
    outdated: () => (v.newer ?? v.view)?.digest !== view.digest,
  };
  update(dialog,
    el("header",
      attr(button(".quiet", () => dialog.close(), "✕"), { "aria-label": "Close", autofocus: true }),
      el("h2", name), el("span.state", site && [mark(site.state), states[site.state].label, site.rolledBack && ", pinned by a rollback"]),
      offer && decisionButtons(offer)),
    el("div", fleet.doubt && el("p.notice.bad", `States may be old. ${sentence(fleet.doubt)}.`)),
    site ? drawBody(v, site) : el("p.calm", describeAbsence(v)));
}

/** @param {Visit} v has other packages, of which no frame tells */
const packagesAreOld = (v) => v.view?.packages !== undefined && Date.now() - (v.asked ?? 0) > packagesInterval;

export function drawSite() {
  if (!visit || !dialog.open) return;
  const site = fleet.byName.get(visit.name);
  const recovered = visit.doubted && !fleet.doubt;
  visit.seen ||= site !== undefined;
  visit.doubted = fleet.doubt !== "";
  if (site?.version && !visit.loading && (visit.version !== site.version || recovered || packagesAreOld(visit))) {
    visit.version = site.version;
    visit.asked = Date.now();
    void load(visit);
  }
  const inputs = JSON.stringify([site, fleet.doubt, fleet.frame.session]);
  if (inputs !== drawn) draw(visit);
  drawn = inputs;
}

dialog.addEventListener("close", () => {
  if (!dialog.open) goToSite("");
});
dialog.addEventListener("click", (event) => {
  if (event.target === dialog && event.clientX < dialog.getBoundingClientRect().left) dialog.close();
});
