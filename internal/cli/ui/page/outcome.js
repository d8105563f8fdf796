// Tells what came of a decision.

import { find, show } from "./dom.js";

const report = find("outcome", HTMLDialogElement);

/**
 * @param {string} outcome
 * @param {string | false} [warning]
 */
export function tell(outcome, warning) {
  show("outcome-warning", warning);
  show("outcome-text", outcome);
  if (!report.open) report.showModal();
}

// The button that asked may be gone by now.
report.addEventListener("close", () => {
  if (document.activeElement !== document.body && !report.contains(document.activeElement)) return;
  const drawer = find("site", HTMLDialogElement);
  (drawer.open ? drawer : find("changes", HTMLElement)).focus({ preventScroll: true });
});
