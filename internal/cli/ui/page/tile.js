// One group of the map. Its sites are marks on a canvas: 10,000 elements would stutter.

/** @import {Site, State} from "./types.js" */
import { el, update } from "./dom.js";
import { number, stateNames, states } from "./words.js";

/** Sprites draws each state once, in one size and theme. */
export class Sprites {
  /**
   * @param {number} pitch the room of one site, in CSS pixels
   * @param {Element} themed
   */
  constructor(pitch, themed) {
    this.pixels = Math.round(pitch * devicePixelRatio);
    this.pitch = this.pixels / devicePixelRatio;
    const sheet = new OffscreenCanvas(this.pixels * stateNames.length * 2, this.pixels);
    const pen = sheet.getContext("2d");
    if (!pen) throw new Error("this browser cannot draw");
    const size = this.pixels - Math.max(1, Math.round(this.pixels / 6));
    stateNames.forEach((state, i) => {
      const probe = themed.appendChild(el(`i.${state}`));
      pen.fillStyle = getComputedStyle(probe).color;
      probe.remove();
      for (const dim of [0, 1]) {
        pen.globalAlpha = dim ? 0.14 : 1;
        pen.setTransform(1, 0, 0, 1, (2 * i + dim) * this.pixels, 0);
        pen.fill(outline(state, size, this.pixels));
      }
    });
    this.sheet = sheet.transferToImageBitmap();
  }
}

/**
 * @param {State} state
 * @param {number} size
 * @param {number} room
 */
function outline(state, size, room) {
  const { shape } = states[state];
  if (shape === "diamond") return new Path2D(`M${room / 2} 0L${room} ${room / 2}L${room / 2} ${room}L0 ${room / 2}Z`);
  const path = new Path2D();
  const inset = Math.floor((room - size) / 2);
  path.roundRect(inset, inset, size, size, shape === "circle" ? size / 2 : size / 5);
  return path;
}

const spriteOf = new Map(stateNames.map((state, i) => [state, 2 * i]));

export class Tile {
  /** @type {Site[]} */
  sites = [];
  columns = 1;
  pitch = 1;
  head = el("div.tile-head");
  canvas = document.createElement("canvas");
  field = el("div.field-of-sites", this.canvas);
  element = el("div.tile", this.head, this.field);
  /** @type {Sprites | undefined} */
  #sprites;
  /** The sprite that each place shows, so that only changes are painted. */
  #painted = new Int8Array();

  /**
   * @param {string} title
   * @param {Site[]} sites
   */
  fill(title, sites) {
    this.sites = sites;
    const troubled = sites.reduce((n, site) => n + Number(states[site.state].shape === "diamond"), 0);
    update(this.head, el("b", title), el("span.muted", number(sites.length)), troubled > 0 && el("span.troubled", `◆ ${number(troubled)}`));
    this.head.title = title;
  }

  /**
   * @param {Sprites} sprites
   * @param {number} width in CSS pixels
   * @param {(site: Site) => boolean} lit
   */
  paint(sprites, width, lit) {
    const { pixels, pitch, sheet } = sprites;
    const columns = Math.max(1, Math.floor(width / pitch));
    if (sprites !== this.#sprites || columns !== this.columns || this.sites.length !== this.#painted.length) {
      this.#sprites = sprites;
      this.#painted = new Int8Array(this.sites.length).fill(-1);
      Object.assign(this, { columns, pitch });
      Object.assign(this.canvas, { width: columns * pixels, height: Math.ceil(this.sites.length / columns) * pixels });
      this.canvas.style.width = `${columns * pitch}px`;
    }
    const pen = this.canvas.getContext("2d");
    this.sites.forEach((site, i) => {
      const sprite = (spriteOf.get(site.state) ?? 0) + Number(!lit(site));
      if (this.#painted[i] === sprite) return;
      this.#painted[i] = sprite;
      const x = (i % columns) * pixels;
      const y = Math.floor(i / columns) * pixels;
      pen?.clearRect(x, y, pixels, pixels);
      pen?.drawImage(sheet, sprite * pixels, 0, pixels, pixels, x, y, pixels, pixels);
    });
  }

  /** @param {MouseEvent} event on the canvas */
  siteAt({ offsetX, offsetY }) {
    const column = Math.min(this.columns - 1, Math.floor(offsetX / this.pitch));
    return this.sites[Math.floor(offsetY / this.pitch) * this.columns + column];
  }

  /**
   * Puts a ring around a site.
   * @param {HTMLElement} ring
   * @param {Site} site
   */
  surround(ring, site) {
    const i = this.sites.indexOf(site);
    const size = `${this.pitch}px`;
    Object.assign(ring.style, { translate: `${(i % this.columns) * this.pitch}px ${Math.floor(i / this.columns) * this.pitch}px`, width: size, height: size });
    if (ring.parentNode !== this.field) this.field.append(ring);
  }
}
