// Builds the page from elements and text nodes. No string is ever parsed as markup.

/** @typedef {Node | string | false | undefined} Child */

/**
 * Spells out characters that would hide or reorder the text around them.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/\r(?!\n)|(?![\t\r\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);
}

/**
 * @param {string} spec a tag with classes, as in "p.notice.bad"
 * @param {(Child | Child[])[]} children
 */
export function el(spec, ...children) {
  const [tag = "div", ...classes] = spec.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  for (const child of children.flat()) {
    if (child) element.append(typeof child === "string" ? visible(child) : child);
  }
  return element;
}

/**
 * Sets attributes, but for those that are false or undefined.
 * @param {HTMLElement} element
 * @param {Record<string, string | boolean | undefined>} attributes
 */
export function attr(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

/**
 * @param {string} classes as in ".primary"
 * @param {() => void} action
 * @param {(Child | Child[])[]} children
 */
export function button(classes, action, ...children) {
  const element = attr(el("button" + classes, ...children), { type: "button" });
  element.onclick = action;
  return element;
}

/**
 * Links to a page of the Git host. Any address that is not one of the web stays text.
 * @param {string} address
 */
export function outsideLink(address) {
  if (!/^https?:\/\//.test(address)) return el("span", address);
  return attr(el("a", address), { href: address, target: "_blank", rel: "noreferrer" });
}

/**
 * Gives parent these children. Elements stay where they can, so that a live
 * update takes away no focus, selection or click.
 * @param {Element} parent
 * @param {(Child | Child[])[]} children
 */
export function update(parent, ...children) {
  reshape(parent, el("div", ...children));
}

/**
 * @param {Element} have
 * @param {Element} want
 */
function reshape(have, want) {
  const old = [...have.childNodes];
  const next = [...want.childNodes];
  for (const node of old.slice(next.length)) node.remove();
  next.forEach((node, i) => {
    const present = old[i];
    if (!present) {
      have.append(node);
    } else if (present.nodeName !== node.nodeName) {
      present.replaceWith(node);
    } else if (present instanceof HTMLElement && node instanceof HTMLElement) {
      copyAttributes(present, node);
      reshape(present, node);
    } else if (present.nodeValue !== node.nodeValue) {
      present.nodeValue = node.nodeValue;
    }
  });
}

/**
 * @param {HTMLElement} to
 * @param {HTMLElement} from
 */
function copyAttributes(to, from) {
  to.onclick = from.onclick;
  for (const name of new Set([...to.getAttributeNames(), ...from.getAttributeNames()])) {
    const value = from.getAttribute(name);
    if (value === to.getAttribute(name)) continue;
    if (value === null) to.removeAttribute(name);
    else if (name === "style") to.style.cssText = value; // The policy refuses the attribute.
    else to.setAttribute(name, value);
  }
}

/**
 * Returns an element of index.html.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page lacks #${id}`);
  return element;
}

/**
 * Fills an element, and hides it while it has nothing to show.
 * @param {string} id
 * @param {(Child | Child[])[]} children
 */
export function show(id, ...children) {
  const element = find(id, HTMLElement);
  update(element, ...children);
  element.hidden = !element.hasChildNodes();
}
