"use strict";

/** @param {string} diff in the unified format */
function diffLines(diff) {
  const lines = diff.trimEnd().split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  /** @type {Record<string, string>} */
  const classes = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };
  return lines.slice(Math.max(firstHunk, 0)).map((line) => make("div", classes[line[0]] ?? "", line || " "));
}

/** @param {Section} section */
function renderSection(section) {
  if (section.kind === "diff") return make("pre", "diff", ...diffLines(section.content));
  if (section.kind === "markdown") return markdown(section.content);
  if (section.kind === "text") return linkPaths(make("pre", "result", section.content.trimEnd()));
  const code = make("code", "");
  code.innerHTML = section.content;
  return make("pre", "input", code);
}

/** @param {CallRow} row @param {CallDetails} details */
function callDetails(row, details) {
  const [first, ...rest] = details.sections.map(renderSection);
  const nested = make("div", "nested", ...details.children.map(callRow));
  nested.inert = details.hasThread; // they open in their own thread
  return make(
    "div",
    "call-details",
    first,
    details.children.length > 0 && nested,
    ...rest,
    pictures(details.images),
    row.noSnapshot && make("div", "call-facts warning", `No snapshot: ${row.noSnapshot}`),
    make(
      "div",
      "call-facts",
      make("span", "decision", details.decision),
      details.hasOutput && button("output", "Show this command's output", "Output"),
      details.hasThread && button("openThread", "Show the helper's own thread", "Open thread"),
      button("inspect", "Show this call in the Inspector", "Inspect"),
      button("menu", "Undo, restore, rewind or fork", icon("more")),
    ),
  );
}

/** @param {CallRow} row */
function callStatus(row) {
  const plain = row.statusIcon === "check" || row.status === "running" || row.status === "queued";
  const status = make("span", `status ${row.statusColor}`, !plain && row.statusWord, icon(row.statusIcon));
  status.title = row.statusWord;
  return status;
}

/** @param {CallRow} row @returns {HTMLElement} */
function callRow(row) {
  const head = make(
    "div",
    "call-head",
    icon(row.icon),
    make("span", "verb", row.verb),
    make("span", "target", row.path ? fileLink(row.target, row.path, row.line) : row.target),
    make("span", "label", row.label),
    row.noSnapshot && make("span", "fact warning no-snapshot", "no snapshot"),
    row.calls && make("span", "fact", row.calls),
    row.files && button("changes", "Show what this call changed", row.files),
    row.status === "running" && button("cancel", "End this call; the run goes on", "Cancel"),
    row.duration && make("span", "fact duration", row.duration),
    callStatus(row),
  );
  head.dataset.action = "toggle";
  head.tabIndex = 0;
  head.setAttribute("role", "button");
  head.setAttribute("aria-expanded", String(row.details !== null));
  const call = make("div", row.details ? "call open" : "call", head, row.details && callDetails(row, row.details));
  call.dataset.key = row.key;
  return call;
}
