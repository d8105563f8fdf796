// The map: sites in tiles, by the value of one label.

/** @import {Site} from "./types.js" */
import { attr, button, el, find, show, update } from "./dom.js";
import { changed, countSites, fleet, labelOf } from "./fleet.js";
import { mark } from "./progress.js";
import { openSite, siteLinks } from "./site.js";
import { Sprites, Tile } from "./tile.js";
import { count, states } from "./words.js";

const maxTiles = 60;

const map = find("map", HTMLElement);
const label = find("label", HTMLSelectElement);
const search = find("search", HTMLInputElement);
const tip = find("tip", HTMLElement);
const ring = el("i.ring");

/** @type {Tile[]} */
const tiles = [];
/** @type {Sprites | undefined} */
let sprites;
let look = "";
/** @type {string | undefined} the label that the reader has chosen */
let chosen;
/** @type {Site[]} the sites that are highlighted */
let matches = [];
/** The name of the site that the keyboard or the pointer is on. */
let cursor = "";
let hovering = false;

/** Offers the labels that sites have, and returns the one to group by. */
function chooseLabel() {
  /** @type {Set<string>} */
  const found = new Set();
  for (const site of fleet.sites) for (const key in site.labels) found.add(key);
  const keys = [...found].sort();
  const region = keys.find((key) => /(^|\/)region$/.test(key)) ?? keys.find((key) => /region|zone/i.test(key));
  const key = chosen === "" || (chosen && found.has(chosen)) ? chosen : (region ?? "");
  update(label, attr(el("option", "no label"), { value: "" }), keys.map((value) => attr(el("option", value), { value })));
  if (label.value !== key) label.value = key;
  return key;
}

const order = new Intl.Collator("en", { numeric: true });

/**
 * @param {string} key
 * @returns {[string, Site[]][]}
 */
function groupBy(key) {
  if (key === "") return fleet.sites.length > 0 ? [[`All ${fleet.frame.unit}s`, fleet.sites]] : [];
  const byValue = Map.groupBy(fleet.sites, (site) => labelOf(site, key) || `no ${key}`);
  const largest = [...byValue].sort((a, b) => b[1].length - a[1].length);
  const rest = largest.length > maxTiles ? largest.splice(maxTiles - 1) : [];
  largest.sort((a, b) => order.compare(a[0], b[0]));
  if (rest.length > 0) largest.push([count(rest.length, "other value"), rest.flatMap(([, sites]) => sites)]);
  return largest;
}

/** Returns the test for the sites that are picked and searched for, if any are. */
function highlight() {
  const tests = search.value.split(/\s+/).filter(Boolean).map((word) => {
    const [key = "", value] = word.split("=");
    const part = word.toLowerCase();
    const mentions = (/** @type {Site} */ site) => [site.name, site.target, site.folder, ...Object.values(site.labels ?? {})]
      .some((text) => text?.toLowerCase().includes(part));
    return value === undefined ? mentions : (/** @type {Site} */ site) => labelOf(site, key) === value;
  });
  if (fleet.pick) tests.push(fleet.pick.test);
  return tests.length > 0 ? (/** @type {Site} */ site) => tests.every((test) => test(site)) : undefined;
}

function clear() {
  search.value = "";
  fleet.pick = undefined;
  map.focus();
  changed();
}

export function drawMap() {
  const groups = groupBy(chooseLabel());
  for (const tile of tiles.splice(groups.length)) tile.element.remove();
  groups.forEach(([title, sites], i) => {
    const tile = (tiles[i] ??= new Tile());
    tile.fill(title, sites);
    tile.element.classList.toggle("wide", sites.length > Math.max(100, (4 * fleet.sites.length) / groups.length));
    if (!tile.element.isConnected) map.append(tile.element);
  });
  const lit = highlight();
  matches = lit ? fleet.sites.filter(lit) : [];
  show("matches", lit && [el("b", countSites(matches.length)), fleet.pick && el("span.tag", fleet.pick.label),
    ...siteLinks(matches.map((site) => site.name)), button(".quiet", clear, "Clear")]);

  // A map that is hidden or empty has no size to draw in.
  if (map.clientWidth === 0 || fleet.sites.length === 0) return drawCursor();
  const pitch = Math.max(6, Math.min(22, Math.floor(Math.sqrt((map.clientWidth * 330) / fleet.sites.length))));
  const wanted = [pitch, devicePixelRatio, getComputedStyle(map).color].join();
  if (!sprites || look !== wanted) [sprites, look] = [new Sprites(pitch, map), wanted];
  // All widths are read before any canvas is resized, for a single layout.
  const widths = tiles.map((tile) => tile.field.clientWidth);
  for (const [i, tile] of tiles.entries()) tile.paint(sprites, widths[i] ?? 0, lit ?? (() => true));
  drawCursor();
}

function locate() {
  const site = fleet.byName.get(cursor);
  const tile = site && tiles.find((t) => t.sites.includes(site));
  return site && tile && { site, tile };
}

function drawCursor() {
  const at = (hovering || map.matches(":focus-visible")) && locate();
  show("tip", at && [el("b", at.site.name), el("span", mark(at.site.state), states[at.site.state].label, at.site.wave ? `, wave ${at.site.wave}` : "")]);
  if (!at) return ring.remove();
  at.tile.surround(ring, at.site);
  const box = ring.getBoundingClientRect();
  const left = Math.max(8, Math.min(box.left - tip.offsetWidth / 2, innerWidth - tip.offsetWidth - 24));
  tip.style.translate = `${left}px ${box.top - tip.offsetHeight - 10}px`;
}

/**
 * Returns the site that a key leads to. Leaving a tile enters the next.
 * @param {string} key
 * @param {{site: Site, tile: Tile}} at
 */
function step(key, { site, tile }) {
  const i = tile.sites.indexOf(site);
  const before = tiles[tiles.indexOf(tile) - 1]?.sites;
  const after = tiles[tiles.indexOf(tile) + 1]?.sites;
  switch (key) {
    case "ArrowLeft": return tile.sites[i - 1] ?? before?.at(-1) ?? site;
    case "ArrowRight": return tile.sites[i + 1] ?? after?.[0] ?? site;
    case "ArrowUp": return tile.sites[i - tile.columns] ?? before?.at(-1) ?? site;
    case "ArrowDown": return tile.sites[i + tile.columns] ?? after?.[0] ?? site;
    case "PageUp": return before?.[0] ?? site;
    case "PageDown": return after?.[0] ?? site;
    case "Home": return tile.sites[0];
    case "End": return tile.sites.at(-1);
    case "n": return matches[(matches.indexOf(site) + 1) % matches.length];
    default: return undefined;
  }
}

/** @param {MouseEvent} event */
const pointedAt = (event) => tiles.find((tile) => tile.canvas === event.target)?.siteAt(event);

map.addEventListener("keydown", (event) => {
  const at = locate();
  if (!at || event.ctrlKey || event.metaKey || event.altKey) return;
  const next = step(event.key, at);
  if (next) {
    cursor = next.name;
    drawCursor();
    ring.scrollIntoView({ block: "nearest" });
  } else if (event.key === "Enter" || event.key === " ") {
    openSite(cursor);
  } else {
    return;
  }
  event.preventDefault();
});
map.addEventListener("focus", () => {
  if (!locate()) cursor = (matches[0] ?? tiles[0]?.sites[0])?.name ?? "";
  drawCursor();
});
map.addEventListener("pointermove", (event) => {
  const site = pointedAt(event);
  hovering = site !== undefined;
  cursor = site?.name ?? cursor;
  drawCursor();
});
map.addEventListener("pointerleave", () => {
  hovering = false;
  drawCursor();
});
map.addEventListener("click", (event) => {
  const site = pointedAt(event);
  if (site) openSite(site.name);
});
map.addEventListener("blur", drawCursor);
addEventListener("scroll", drawCursor, { passive: true });
addEventListener("resize", changed);
label.addEventListener("change", () => {
  chosen = label.value;
  changed();
});
search.addEventListener("input", changed);
search.addEventListener("keydown", (event) => {
  const lit = event.key === "Enter" && highlight();
  const first = lit && fleet.sites.find(lit);
  if (!first) return;
  event.preventDefault(); // Or the key would press the button that takes the focus.
  cursor = first.name;
  openSite(cursor);
});
