"use strict";

/** @param {string} html from the safe Markdown renderer */
function markdown(html) {
  const element = make("div", "markdown");
  element.innerHTML = html;
  for (const block of element.querySelectorAll("pre")) {
    const frame = make("div", "code-block");
    block.replaceWith(frame);
    frame.append(block, button("copyCode", "Copy this code", icon("copy")));
  }
  for (const box of element.querySelectorAll("input")) box.closest("li")?.classList.add("task");
  return linkPaths(element);
}

/** @param {string} classes @param {string} iconName @param {string} title @param {Node[]} content */
function fold(classes, iconName, title, ...content) {
  const summary = make("summary", "", icon(iconName), make("span", "", title), icon("chevron-right"));
  return /** @type {HTMLDetailsElement} */ (make("details", classes, summary, make("div", "folded", ...content)));
}

/** Keeps a fold as it was when its row leaves the page and comes back.
 * @param {HTMLDetailsElement} details @param {number} index */
function remembered(details, index) {
  details.open = page.unfolded.has(index);
  details.ontoggle = () => (details.open ? page.unfolded.add(index) : page.unfolded.delete(index));
  return details;
}

/** @param {HTMLElement[]} first */
function rowTools(...first) {
  const copy = button("copyMessage", "Copy this message", icon("copy"));
  return make("div", "row-tools", ...first, copy, button("menu", "Inspect, undo, restore, rewind or fork", icon("more")));
}

/**
 * As it was typed, but for blocks of code, which quotes and comments bring.
 * @param {string} text
 */
function promptText(text) {
  const parts = text.split(/^(`{3,})\w*\n([^]*?)\n\1$\n?/m);
  const nodes = parts.flatMap((part, index) => (index % 3 === 1 ? [] : [index % 3 === 0 ? part : make("pre", "", make("code", "", part))]));
  return linkPaths(make("div", "prompt-text", ...nodes));
}

/** @param {PromptRow} row */
function promptRow(row) {
  const text = promptText(row.text);
  const edit = button("edit", "Edit this prompt and run again from here", icon("edit"));
  return make("div", "prompt", pictures(row.images), text, rowTools(edit));
}

/** @param {AnswerRow} row @param {number} index */
function answerRow(row, index) {
  return make(
    "div",
    "answer",
    row.reasoning && remembered(fold("reasoning", "thinking", "Reasoning", new Text(row.reasoning)), index),
    row.html && markdown(row.html),
    row.remark && make("div", "remark", row.remark),
    row.html && rowTools(),
  );
}

/** @param {CompactionRow} row @param {number} index */
function compactionRow(row, index) {
  const content = [make("div", "remark", row.explanation), markdown(row.html)];
  return remembered(fold("compaction", "compact", row.text, ...content), index);
}

/**
 * No answer can look like this: Markdown makes none of these elements.
 * @param {CheckRow} row @param {number} index
 */
function checkRow(row, index) {
  const title = row.ok ? "The check passed" : "The check failed";
  const details = remembered(fold("", row.ok ? "done" : "failed", title, linkPaths(make("pre", "", row.output))), index);
  details.querySelector("summary")?.append(make("span", "target", row.command), make("span", "fact", row.duration));
  const next = row.handedBack ? make("span", "", "Handed back to the agent.") : button("bisect", "Run the check on past snapshots", icon("search"), "Find what broke it");
  return make(
    "div",
    `check ${row.ok ? "passed" : "failed"}`,
    details,
    row.tests && make("div", "remark warning", linkPaths(make("span", "", row.tests))),
    !row.ok && make("div", "remark", next),
  );
}

/** @param {AttemptsRow} row */
function attemptsRow(row) {
  const show = button("showAttempts", "Show how they stand", icon("fork"), row.count);
  return make("div", "prompt attempts", promptText(row.text), show);
}

/** @param {Row} row @param {number} index @returns {HTMLElement} */
function renderRow(row, index) {
  switch (row.kind) {
    case "prompt":
      return promptRow(row);
    case "answer":
      return answerRow(row, index);
    case "call":
      return callRow(row);
    case "check":
      return checkRow(row, index);
    case "attempts":
      return attemptsRow(row);
    case "compaction":
      return compactionRow(row, index);
    case "note":
      return make("div", `note ${row.color}`, icon(row.icon), make("span", "", row.text));
  }
}
