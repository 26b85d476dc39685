"use strict";

/** What all parts of the page share. */
const page = {
  /** @type {Link | null} */
  link: null,
  generation: 0,
  /** @type {Record<string, string>} */
  icons: {},
  /** @type {Set<number>} The rows whose reasoning or summary is unfolded. */
  unfolded: new Set(),
};

/** @param {string} type @param {object} [fields] */
function post(type, fields = {}) {
  page.link?.post({ type, generation: page.generation, ...fields });
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Strings become text, never markup. Empty children are left out.
 * @param {string} tag @param {string} classes @param {(Node | string | false | null)[]} children
 */
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} name */
function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", page.icons[name] ?? "");
  return svg;
}

/**
 * A click on it posts `action` with the row and the call that it is in.
 * @param {string} action @param {string} title @param {(Node | string)[]} content
 */
function button(action, title, ...content) {
  const element = make("button", "", ...content);
  element.dataset.action = action;
  element.title = title;
  return element;
}

/** @param {string[]} urls */
function pictures(urls) {
  const images = urls.map((src) => Object.assign(new Image(), { src, alt: "Attached image" }));
  return images.length > 0 && make("div", "pictures", ...images);
}
