// What each person has decided, and the way to take one's own decision back.

/** @import {Decision, Stance} from "./types.js" */
import { call } from "./api.js";
import { button, el, find, show } from "./dom.js";
import { fleet } from "./fleet.js";
import { tell } from "./outcome.js";
import { siteLinks } from "./site.js";
import { count, explain, sentence, when } from "./words.js";

const dialog = find("withdraw", HTMLDialogElement);

/** @type {string[]} the Approvals that the dialog asks about */
let asked = [];

/** @param {Stance} stance */
function askToWithdraw({ decision, own = [] }) {
  asked = own;
  const approves = decision === "Approve";
  show("withdraw-title", `Withdraw your ${approves ? "approval" : "veto"}?`);
  show("withdraw-terms", approves
    ? "It then counts for no draft that has yet to be pushed. What is in Git stays there."
    : "The drafts that have their quorum then go at once.");
  dialog.showModal();
}

find("withdraw-cancel", HTMLElement).addEventListener("click", () => dialog.close());
find("withdraw-form", HTMLFormElement).addEventListener("submit", async (event) => {
  event.preventDefault();
  dialog.close();
  tell("Withdrawing…");
  try {
    tell(await call("withdrawals", asked));
  } catch (error) {
    tell(`${explain(error)}. Your decision is in force for as long as Decisions offers to withdraw it.`);
  }
});

/** @param {Decision} d */
function drawDecision({ change, site, selector, comment, message }) {
  return el("div.decision",
    el("p.names", change && el("span", change), site && siteLinks([site]), selector && el("code", selector)),
    comment && el("q", comment),
    message && el("p.muted", sentence(message)));
}

/** @param {Stance} stance */
function drawStance(stance) {
  const { approver, decision, open, time, decisions, more, own } = stance;
  const approves = decision === "Approve";
  return el("li",
    el("header", el("b", approver), el(`span.tag.${open ? (approves ? "done" : "stopped") : "spent"}`, approves ? "approved" : "rejected"),
      el("time.muted", when(time)), own && button(".withdraw", () => askToWithdraw(stance), "Withdraw")),
    decisions.map(drawDecision),
    more ? el("p.muted", `and ${count(more, "earlier decision")}`) : undefined);
}

export function drawDecisions() {
  const { stances } = fleet.frame;
  show("decisions", stances && [el("div.card-head", el("h2", "Decisions")), el("ul", stances.map(drawStance))]);
}
