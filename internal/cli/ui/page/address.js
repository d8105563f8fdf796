// The page's address names its set and its open site, so that Back and a reload work.

/** Returns what the address names. Either may be "". */
export function here() {
  const query = new URLSearchParams(location.search);
  return { set: query.get("set") ?? "", site: query.get("site") ?? "" };
}

/** @param {{set?: string, site?: string}} change */
function addressWith(change) {
  const parts = Object.entries({ ...here(), ...change }).filter(([, value]) => value !== "");
  return parts.length > 0 ? "?" + new URLSearchParams(parts) : location.pathname;
}

/** @param {string} set replaces the one in the address */
export function setSet(set) {
  history.replaceState(history.state, "", addressWith({ set }));
}

/** @param {string} site becomes a new step of the history, or with "" no site does */
export function goToSite(site) {
  if (site !== here().site) history.pushState({ visited: true }, "", addressWith({ site }));
}

/**
 * Goes to a site of any set, as a step of the history.
 * @param {string} set
 * @param {string} site
 */
export function goToPackage(set, site) {
  history.pushState({ visited: true }, "", addressWith({ set, site }));
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Puts the fleet behind a site whose address was opened directly, so that Back closes that one too. */
export function begin() {
  const { site } = here();
  if (site === "" || history.state) return;
  history.replaceState({ visited: true }, "", addressWith({ site: "" }));
  goToSite(site);
}
