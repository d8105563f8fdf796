// Asks before approving or rejecting. The question keeps the digest that it was opened with.

/** @import {Verdict} from "./types.js" */
import { call } from "./api.js";
import { attr, button, el, find, show } from "./dom.js";
import { fleet } from "./fleet.js";
import { count, explain } from "./words.js";

/**
 * @typedef {object} Offer is what the page shows for a decision.
 * @property {{kind: "PackageVariantSet" | "Hydration", name: string}} subject
 * @property {string} digest
 * @property {(verdict: Verdict) => {sites: number, deletions: number}} covers counts the sites that are left
 *   to decide on, and those of them that take allowDeletions
 * @property {boolean} [autoRollback]
 * @property {() => boolean} outdated
 */

const dialog = find("decide", HTMLDialogElement);
const form = find("decide-form", HTMLFormElement);
const comment = find("comment", HTMLTextAreaElement);
const deletions = find("deletions", HTMLInputElement);
const confirm = find("confirm", HTMLButtonElement);
const report = find("outcome", HTMLDialogElement);

/** @type {{offer: Offer, verdict: Verdict} | undefined} */
let question;

/**
 * Returns the buttons for an offer.
 * @param {Offer} offer
 * @param {boolean} approvable is false if no draft lacks approval
 */
export function decisionButtons(offer, approvable) {
  if (!fleet.session?.mayDecide) return el("span.muted", "Deciding takes the role sluice-approver");
  return el("div.actions",
    attr(button(".reject", () => ask(offer, "Reject"), "Reject"), { "aria-keyshortcuts": "r" }),
    attr(button(".primary.approve", () => ask(offer, "Approve"), "Approve"), { "aria-keyshortcuts": "a", disabled: !approvable }));
}

/**
 * @param {Offer} offer
 * @param {Verdict} verdict
 */
function ask(offer, verdict) {
  question = { offer, verdict };
  form.reset();
  show("decide-title", `${verdict} ${offer.subject.name}?`);
  show("decide-error");
  confirm.className = verdict === "Approve" ? "primary" : "danger";
  dialog.showModal();
  drawQuestion();
}

export function drawQuestion() {
  if (!question || !dialog.open) return;
  const { offer, verdict } = question;
  const approves = verdict === "Approve";
  const left = offer.covers(verdict);
  const deletes = approves && left.deletions > 0;
  find("deletions-field", HTMLElement).hidden = !deletes;
  deletions.required = deletes && left.deletions === left.sites;
  show("deletions-text", `Allow the deletions of ${count(left.deletions, "site")}. Without this, they go on waiting.`);
  show("confirm", `${verdict} ${offer.outdated() ? "at most " : ""}${count(left.sites, "site")}`);
  const { kind, name } = offer.subject;
  const vetoes = (fleet.frame.decisions ?? []).filter((d) => approves && d.open && d.decision === "Reject" && (kind !== "Hydration" || !d.site || d.site === name));
  const what = offer.subject.kind === "Hydration" ? "this draft" : "every change of this plan";
  show("decide-terms",
    el("p", `As ${fleet.session?.user}, you ${approves ? `approve ${what}, and no later one` : `veto ${what}, unless it is in Git already`}.`,
      approves && offer.autoRollback && " That also allows a failed rollout to undo it."),
    el("code.digest", offer.digest),
    vetoes.map((d) => el("p.notice", `${d.approver} has an open veto, approval/${d.name}. Approving does not lift it: what it holds goes on waiting.`)),
    offer.outdated() && attr(el("p.notice", "The changes are no longer what was shown. This decision covers only the drafts that are still current."), { role: "alert" }));
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!question) return;
  const { offer: { subject, digest, outdated }, verdict } = question;
  confirm.disabled = true;
  try {
    /** @type {string} */
    const outcome = await call("decisions", { subject, digest, decision: verdict, comment: comment.value, allowDeletions: deletions.checked });
    dialog.close();
    tell(outcome, verdict === "Reject" && outdated() && "The changes are no longer those that you rejected, and this veto does not hold the new ones. To stop them, show them and reject again.");
  } catch (error) {
    if (dialog.open) show("decide-error", explain(error));
    else tell(explain(error));
  } finally {
    confirm.disabled = false;
  }
});
find("cancel", HTMLElement).addEventListener("click", () => dialog.close());

// The button that asked may be gone by now.
report.addEventListener("close", () => {
  if (document.activeElement !== document.body && !report.contains(document.activeElement)) return;
  const drawer = find("site", HTMLDialogElement);
  (drawer.open ? drawer : find("changes", HTMLElement)).focus({ preventScroll: true });
});

/**
 * @param {string} outcome
 * @param {string | false} [warning]
 */
function tell(outcome, warning) {
  show("outcome-warning", warning);
  show("outcome-text", outcome);
  report.showModal();
}
