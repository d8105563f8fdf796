// Sends a decision, and sees it through a lost reply or a change of mind.

/** @import {Choice, Subject} from "./types.js" */
import { call } from "./api.js";
import { explain, pause } from "./words.js";

const retryInterval = 2000;

/** @typedef {{subject: Subject, digest: string, decision: Choice, comment: string, allowDeletions: boolean}} Decision */

/**
 * Returns the name of a decision's Approval. If that fails, it is certain that nothing was recorded.
 * @param {Decision} decision
 * @param {(words: string) => void} progress
 * @returns {Promise<string>}
 */
async function record(decision, progress) {
  try {
    return await call("decisions", decision);
  } catch (error) {
    for (;;) {
      progress(`${explain(error)}. Finding out whether your decision was recorded…`);
      /** @type {string | undefined} */
      const found = await call("decisions/find", decision).catch(() => undefined);
      if (found) return found;
      if (found === "") throw new Error(`${explain(error)}. Nothing was recorded.`, { cause: error });
      await pause(retryInterval);
    }
  }
}

/**
 * Returns what came of a decision. One that is cancelled on its way is withdrawn as soon as it has arrived.
 * @param {Decision} decision
 * @param {AbortSignal} cancelled
 * @param {(words: string) => void} progress
 * @returns {Promise<string>}
 */
export async function send(decision, cancelled, progress) {
  progress("Sending your decision…");
  const name = await record(decision, progress);
  if (!cancelled.aborted) {
    progress("Your decision is recorded. Waiting for the manager…");
    try {
      return await call("outcomes", [name], cancelled);
    } catch (error) {
      // Only the server can know of a decision that was void, and it says so.
      if (!cancelled.aborted && error instanceof Error && error.name === "Refusal") throw error;
      if (!cancelled.aborted) return `Your decision is recorded, but what came of it is not known. ${explain(error)}.`;
    }
  }
  progress("Your decision had been recorded. Withdrawing it…");
  try {
    return `Your decision had been recorded before you cancelled. ${await call("withdrawals", [name])}`;
  } catch (error) {
    return `Your decision is recorded, and may still be in force: withdraw it under Decisions. ${explain(error)}.`;
  }
}
