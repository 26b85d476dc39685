"use strict";

const knownEndings =
  "py|js|mjs|jsx|ts|tsx|json|md|txt|c|h|cc|cpp|hpp|rs|go|java|kt|rb|php|cs|swift|sh|toml|ya?ml|html|css|sql|lock|csv|xml|ini";

// A name with a folder and an ending, or with a known ending; then perhaps a line, as compilers and Python write it.
const pathPattern = new RegExp(
  String.raw`(?<![\w./:@~-])(/?(?:[\w.@+-]{1,80}/){1,20}[\w.+-]{0,80}\.[A-Za-z]\w{0,7}|[\w-][\w.-]{0,80}\.(?:${knownEndings}))` +
    String.raw`(?![\w/(]|\.\w)(?::(\d+)|(?=", line (\d+)))?`,
  "g",
);

const serverPattern = String.raw`(?<![\w./-])(?:http://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0):\d{2,5}(?:/[^\s"'<>)]*[\w/]|/)?`;
const placePattern = new RegExp(`(${serverPattern})|${pathPattern.source}`, "g");

/** @param {string} address of a server in the sandbox */
function serverLink(address) {
  const link = make("a", "path", address);
  link.setAttribute("href", address.replace(/^(http:\/\/)?/, "http://"));
  link.title = "Preview it from the sandbox";
  return link;
}

/** @param {string} text @param {string} path @param {number} line */
function fileLink(text, path, line) {
  const link = make("a", "path", text);
  Object.assign(link.dataset, { action: "file", path, line });
  link.setAttribute("href", "#");
  link.title = `Open ${path}`;
  return link;
}

/**
 * Makes the paths and local servers in an element's text clickable.
 * @param {HTMLElement} root
 */
function linkPaths(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
  for (const node of texts) {
    if (node.parentElement?.closest("a, pre > code")) continue;
    const parts = [];
    let end = 0;
    for (const match of node.data.matchAll(placePattern)) {
      const start = match.index ?? 0;
      const link = match[1] ? serverLink(match[0]) : fileLink(match[0], match[2], Number(match[3] ?? match[4] ?? 0));
      parts.push(node.data.slice(end, start), link);
      end = start + match[0].length;
    }
    if (parts.length > 0) node.replaceWith(...parts, node.data.slice(end));
  }
  return root;
}
