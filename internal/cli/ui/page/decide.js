// Asks before approving or rejecting. The question keeps the digest that it was opened with.

/** @import {Choice, Site, Subject} from "./types.js" */
import { attr, button, el, find, show } from "./dom.js";
import { countSites, fleet } from "./fleet.js";
import { tell } from "./outcome.js";
import { send } from "./send.js";
import { explain } from "./words.js";

/**
 * @typedef {object} Offer is what the page shows for a decision.
 * @property {Subject} subject
 * @property {string} digest
 * @property {() => Site[]} sites are those that it is about, as they are now
 * @property {boolean} [autoRollback]
 * @property {() => boolean} outdated
 */

const dialog = find("decide", HTMLDialogElement);
const form = find("decide-form", HTMLFormElement);
const comment = find("comment", HTMLTextAreaElement);
const deletions = find("deletions", HTMLInputElement);
const confirm = find("confirm", HTMLButtonElement);

/**
 * @typedef {object} Question
 * @property {Offer} offer
 * @property {Choice} choice
 * @property {AbortController} [sending] is set while the answer is on its way
 */

/** @type {Question | undefined} */
let question;

/**
 * Returns the buttons for an offer. Each works only if it would change something.
 * @param {Offer} offer
 */
export function decisionButtons(offer) {
  if (!fleet.frame.session?.mayDecide) return el("span.muted", "Deciding takes the role sluice-approver");
  const sites = offer.sites();
  return el("div.actions",
    attr(button(".reject", () => ask(offer, "Reject"), "Reject"),
      { "aria-keyshortcuts": "r", disabled: !sites.some((site) => site.rejectable) }),
    attr(button(".primary.approve", () => ask(offer, "Approve"), "Approve"),
      { "aria-keyshortcuts": "a", disabled: !sites.some((site) => site.approvable) }));
}

/**
 * @param {Offer} offer
 * @param {Choice} choice
 */
function ask(offer, choice) {
  question = { offer, choice };
  form.reset();
  show("decide-title", `${choice} ${offer.subject.name}?`);
  show("decide-error");
  show("decide-progress");
  confirm.className = choice === "Approve" ? "primary" : "danger";
  dialog.showModal();
  drawQuestion();
}

export function drawQuestion() {
  // The sites move on once a decision has arrived, but the question stays as it was answered.
  if (!question || question.sending || !dialog.open) return;
  const { offer, choice } = question;
  const approves = choice === "Approve";
  const sites = offer.sites();
  const open = sites.filter((site) => (approves ? site.approvable : site.rejectable));
  const deleting = approves ? open.filter((site) => site.deletes).length : 0;
  const decided = open.length - (deletions.checked ? 0 : deleting);
  find("deletions-field", HTMLElement).hidden = deleting === 0;
  show("deletions-text", `Allow the deletions of ${countSites(deleting)}. Without this, they go on waiting.`);
  show("confirm", `${choice} ${offer.outdated() ? "at most " : ""}${countSites(decided)}`);
  confirm.disabled = decided === 0;
  const vetoes = Map.groupBy(sites.filter((site) => approves && site.rejectedBy), (site) => site.rejectedBy);
  const what = offer.subject.kind === "Hydration" ? "this draft" : "every change of this plan";
  show("decide-terms",
    el("p", `As ${fleet.frame.session?.user}, you ${approves ? `approve ${what}, and no later one` : `veto ${what}, unless it is in Git already`}.`,
      approves && offer.autoRollback && " That also allows a failed rollout to undo it."),
    el("code.digest", offer.digest),
    [...vetoes].map(([names, held]) => el("p.notice",
      `Not counted: ${countSites(held.length)} rejected by ${names}. Approving does not lift a veto, but counts once it is withdrawn.`)),
    offer.outdated() && attr(el("p.notice", "The changes are no longer what was shown. This decision covers only the drafts that are still current."), { role: "alert" }));
}

/** @param {Question} asked */
async function answer(asked) {
  const { offer: { subject, digest, outdated }, choice } = asked;
  const decision = { subject, digest, decision: choice, comment: comment.value, allowDeletions: deletions.checked };
  asked.sending = new AbortController();
  confirm.disabled = true;
  const { signal } = asked.sending;
  const isShown = () => question === asked && dialog.open;
  try {
    const outcome = await send(decision, signal, (words) => isShown() && show("decide-progress", words));
    const missed = !signal.aborted && choice === "Reject" && outdated();
    asked.sending = undefined;
    if (isShown()) dialog.close();
    tell(outcome, missed && "The changes are no longer those that you rejected, and this veto does not hold the new ones. To stop them, show them and reject again.");
  } catch (error) {
    asked.sending = undefined;
    if (!isShown()) return tell(explain(error));
    show("decide-progress");
    show("decide-error", explain(error));
    drawQuestion();
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  show("decide-error");
  if (question && !question.sending) void answer(question);
});
deletions.addEventListener("change", drawQuestion);
find("cancel", HTMLElement).addEventListener("click", () => dialog.close());

// This is Cancel, or Escape.
dialog.addEventListener("close", () => {
  if (!question?.sending || dialog.open) return;
  question.sending.abort();
  tell("Your decision was on its way already. It will be withdrawn as soon as it is recorded: keep this page open until it says so.");
});
