/** @import {Place, State} from "./types.js" */

const numbers = new Intl.NumberFormat("en");
// Times read as in the verdicts, which the server words.
const clock = new Intl.DateTimeFormat("en-GB", { hour: "2-digit", minute: "2-digit", timeZoneName: "short" });
const days = new Intl.DateTimeFormat("sv");

/** @param {number} n */
export const number = (n) => numbers.format(n);

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {string} time has its date only if that is not today */
export function when(time) {
  const [day, hour] = [days.format(new Date(time)), clock.format(new Date(time))];
  return day === days.format(new Date()) ? hour : `${day} ${hour}`;
}

/** @param {string} message a condition's, whose times are in UTC */
export const withLocalTimes = (message) => message.replace(/(?<=until )\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, when);

/** @param {string} digest a digest or a commit */
export const short = (digest) => digest.replace("sha256:", "").slice(0, 12);

/** @param {Place} p */
export const place = (p) => [p.repo, p.package].filter(Boolean).join("/") + (p.revision ? ` @ ${p.revision}` : "");

/** @param {string} reason a condition's, as in AwaitingApproval */
export const spaced = (reason) => reason.replace(/(?<=[a-z])[A-Z]/g, (c) => " " + c.toLowerCase());

/** @param {string} text keeps its case if it starts with a path or the like */
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]* )/, (c) => c.toUpperCase());

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {unknown} error */
export const explain = (error) => sentence(error instanceof Error ? error.message : String(error));

/**
 * The states, in the order of a progress bar. Shapes tell them apart without
 * colour: a square is in Git, a circle on its way, and a diamond needs a person.
 * @type {Record<State, {label: string, shape: "square" | "circle" | "diamond"}>}
 */
export const states = {
  healthy: { label: "Healthy", shape: "square" },
  published: { label: "In Git", shape: "square" },
  applying: { label: "Applying", shape: "square" },
  approved: { label: "Approved", shape: "circle" },
  awaiting: { label: "Awaiting approval", shape: "circle" },
  drafting: { label: "Drafting", shape: "circle" },
  unknown: { label: "Unknown", shape: "circle" },
  suspended: { label: "Suspended", shape: "square" },
  rejected: { label: "Rejected", shape: "diamond" },
  unhealthy: { label: "Unhealthy", shape: "diamond" },
  failed: { label: "Failed", shape: "diamond" },
};

export const stateNames = /** @type {State[]} */ (Object.keys(states));
