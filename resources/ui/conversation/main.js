"use strict";

const list = new RowList();
/** @type {Tail | undefined} It needs the theme's icons. */
let tail;
const syntaxColors = new CSSStyleSheet();
Object.assign(document, { adoptedStyleSheets: [syntaxColors] });

/** @param {Element | null} element */
function callKeyOf(element) {
  return element?.closest(".call")?.getAttribute("data-key") ?? "";
}

/** @param {string} key @returns {HTMLElement | null} */
function headOfCall(key) {
  return document.querySelector(`.call[data-key="${CSS.escape(key)}"] > .call-head`);
}

/**
 * Posts an action with the row and call that it happened in.
 * @param {string} action @param {Element} element
 */
function postFrom(action, element) {
  post(action, { row: Number(element.closest(".row")?.getAttribute("data-row") ?? -1), key: callKeyOf(element) });
}

/** @param {Theme} theme */
function applyTheme(theme) {
  page.icons = theme.icons;
  for (const [name, value] of Object.entries(theme.variables)) document.documentElement.style.setProperty(`--${name}`, value);
  tail ??= new Tail();
  syntaxColors.replaceSync(theme.syntax);
}

/** @param {Update} update */
function applyUpdate(update) {
  list.change(() => {
    if (update.generation !== page.generation) {
      page.generation = update.generation;
      page.unfolded.clear();
      list.clear();
    }
    list.apply(update);
    tail?.showStream(update.stream);
    tail?.showLive(update.live);
    tail?.showFooter(update.footer);
    for (const element of document.querySelectorAll(".selected")) element.classList.remove("selected");
    (headOfCall(update.selectedKey) ?? list.slots.get(update.selectedRow))?.classList.add("selected");
  });
}

/** @param {HTMLElement} control */
function activate(control) {
  const action = control.dataset.action;
  if (control.parentElement instanceof HTMLDetailsElement) {
    const details = control.parentElement;
    list.change(() => {
      details.open = !details.open;
      list.bringIntoView(details);
    });
  } else if (action === undefined) {
    post("link", { text: control.getAttribute("href") });
  } else if (action === "file") {
    post("file", { text: control.dataset.path, line: Number(control.dataset.line) });
  } else if (action === "copyCode") {
    post("copy", { text: control.previousElementSibling?.textContent });
    control.replaceChildren(icon("check"));
    setTimeout(() => control.replaceChildren(icon("copy")), 1200);
  } else if (action === "follow") {
    list.change(() => (list.following = true));
  } else {
    if (action === "toggle") list.toggledCall = callKeyOf(control);
    postFrom(action, control);
  }
}

addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  const control = target.closest("a, summary, [data-action]");
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  activate(control);
});

addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.key === "End") list.change(() => (list.following = true));
  if (!target.matches(".call-head") || (event.key !== "Enter" && event.key !== " ")) return;
  event.preventDefault();
  target.click();
});

addEventListener("contextmenu", (event) => {
  event.preventDefault();
  postFrom("menu", /** @type {Element} */ (event.target));
});

for (const type of ["auxclick", "dragstart"]) {
  addEventListener(type, (event) => event.target instanceof HTMLAnchorElement && event.preventDefault());
}

new QWebChannel(qt.webChannelTransport, ({ objects: { link } }) => {
  page.link = link;
  link.themed.connect(applyTheme);
  link.updated.connect(applyUpdate);
  post("ready");
});
