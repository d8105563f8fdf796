// One site: its status, diff, files and history.

/** @import {Publication, SiteView} from "./types.js" */
import { call } from "./api.js";
import { decisionButtons } from "./decide.js";
import { attr, button, el, find, update } from "./dom.js";
import { drawFindings } from "./findings.js";
import { changed, fleet } from "./fleet.js";
import { mark } from "./progress.js";
import { count, explain, number, place, sentence, short, states, when } from "./words.js";

const linesAtOnce = 2000;

const dialog = find("site", HTMLDialogElement);

/**
 * @typedef {object} Visit
 * @property {string} name
 * @property {number} lines how many of a diff are drawn
 * @property {string} [version] of the Hydration when it was last asked for
 * @property {boolean} [loading]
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
  visit = { name, lines: linesAtOnce };
  drawn = "";
  dialog.replaceChildren();
  draw(visit);
  dialog.showModal();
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
function drawFiles(v, { files = [], digest }) {
  const open = files.find((file) => file.path === v.path) ?? files[0];
  if (!open) return el("p.calm", "There are no files.");
  return el("div",
    el("p.names", el("span.muted", digest ? "In the draft:" : "In Git:"),
      files.map(({ path }) => attr(button(".file", () => alter(v, { path }), path), { "aria-pressed": String(path === open.path) }))),
    el("pre.code", open.text),
    open.cut && el("p.notice", "The file is longer than this page shows."));
}

/** @param {Publication[]} history */
function drawHistory(history) {
  if (history.length === 0) return el("p.calm", "Nothing has been published yet.");
  return el("table",
    el("thead", el("tr", ["Commit", "Time", "Revision", "Approvers", "Health"].map((title) => el("th", title)))),
    el("tbody", history.map((p) => el("tr",
      el("td", el("code", short(p.commit))), el("td", when(p.time)),
      el("td", p.revision, p.rollback && el("span.tag.stopped", "rollback")),
      el("td", p.approvers?.join(", ") ?? "automatic", p.emergency && el("span.tag.stopped", "emergency")), el("td", p.health ?? "–")))));
}

/** @param {SiteView} view */
function drawFacts({ message, health, upstream, downstream, digest, drift, labels = {}, warnings = [] }) {
  /** @type {[string, string | HTMLElement[] | undefined][]} */
  const facts = [
    ["Status", sentence(message)], ["Health", health], ["Blueprint", place(upstream)], ["Folder", place(downstream)],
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

/** @param {Visit} v */
function draw(v) {
  const { name, view, newer } = v;
  const site = fleet.byName.get(name);
  const problem = v.error ?? view?.unread;
  const offer = view?.digest && site?.waiting && {
    subject: { kind: /** @type {const} */ ("Hydration"), name }, digest: view.digest,
    covers: () => ({ sites: 1, deletions: Number(view.deletions ?? false) }),
    outdated: () => (v.newer ?? v.view)?.digest !== view.digest,
  };
  update(dialog,
    el("header",
      attr(button(".quiet", () => dialog.close(), "✕"), { "aria-label": "Close", autofocus: true }),
      el("h2", name), el("span.state", site && [mark(site.state), states[site.state].label]),
      offer && decisionButtons(offer, site.state !== "approved")),
    el("div",
      newer && attr(el("p.notice.outdated", el("span", "The site has changed. This is still the draft that you were reading."),
        button("", () => alter(v, { view: newer, newer: undefined }), "Show the new draft")), { role: "alert" }),
      problem && el("p.notice.bad", el("span", sentence(problem)), button("", () => load(v), "Try again"))),
    view ? [drawFacts(view), drawFindings(view.findings), ...drawTabs(v, view)] : !problem && el("p.calm", "Reading…"));
}

export function drawSite() {
  if (!visit || !dialog.open) return;
  const site = fleet.byName.get(visit.name);
  const version = site?.version ?? "gone";
  if (!visit.loading && visit.version !== version) {
    visit.version = version;
    void load(visit);
  }
  const inputs = JSON.stringify([site?.state, site?.waiting]);
  if (inputs !== drawn) draw(visit);
  drawn = inputs;
}

dialog.addEventListener("click", (event) => {
  if (event.target === dialog && event.clientX < dialog.getBoundingClientRect().left) dialog.close();
});
