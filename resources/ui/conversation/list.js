"use strict";

const overscan = 700; // pixels kept in the page beyond each edge of the viewport
const nearEnd = 40;

function distanceFromEnd() {
  return document.documentElement.scrollHeight - innerHeight - scrollY;
}

/**
 * The rows, of which only those near the viewport are in the DOM. Two spacers stand in for the others,
 * and the browser's scroll anchoring holds the view while estimated heights turn into real ones.
 */
class RowList {
  constructor() {
    /** @type {number[]} */
    this.heights = [];
    /** @type {Map<number, HTMLElement>} */
    this.slots = new Map();
    /** @type {Set<number>} Slots whose content is missing or out of date, and not yet asked for. */
    this.missing = new Set();
    this.following = true;
    this.lastTop = 0;
    this.toggledCall = "";
    this.reported = "";
    this.container = byId("rows");

    new ResizeObserver(() => this.change(() => {})).observe(document.body);
    addEventListener("resize", () => this.settle());
    addEventListener("scroll", () => this.change(() => {}));
    // Without this, a slow turn of the wheel would lose against text that keeps arriving.
    addEventListener("wheel", (event) => event.deltaY < 0 && scrollY > 0 && (this.following = false), { passive: true });
  }

  clear() {
    this.heights = [];
    this.slots.clear();
    this.missing.clear();
    this.reported = "";
    this.container.replaceChildren();
  }

  /**
   * Runs what changes the page, then holds the view or follows the end.
   * @param {() => void} mutate
   */
  change(mutate) {
    const distance = distanceFromEnd();
    if (scrollY < this.lastTop && distance > 1) this.following = false;
    else if (scrollY > this.lastTop && distance < nearEnd) this.following = true;
    mutate();
    this.settle();
  }

  settle() {
    this.measure();
    const total = this.offsetOf(this.heights.length);
    const top = this.following ? total - innerHeight : Math.min(scrollY, total - innerHeight);
    this.place(top);
    if (this.following) scrollTo(0, document.documentElement.scrollHeight);
    this.lastTop = scrollY;
    document.body.classList.toggle("away", !this.following && distanceFromEnd() > nearEnd);

    if (this.missing.size > 0) post("need", { rows: [...this.missing] });
    this.missing.clear();
    const viewport = { row: this.indexAt(scrollY), following: this.following };
    if (this.reported !== JSON.stringify(viewport)) post("viewport", viewport);
    this.reported = JSON.stringify(viewport);
  }

  measure() {
    for (const [index, slot] of this.slots) this.heights[index] = slot.getBoundingClientRect().height;
  }

  /** @param {number} index */
  offsetOf(index) {
    let offset = 0;
    for (let before = 0; before < index; before++) offset += this.heights[before];
    return offset;
  }

  /** @param {number} offset */
  indexAt(offset) {
    let index = 0;
    for (let bottom = this.heights[0]; index + 1 < this.heights.length && bottom <= offset; ) bottom += this.heights[++index];
    return index;
  }

  /**
   * Keeps slots for the rows around a viewport that starts at `top`.
   * @param {number} top
   */
  place(top) {
    const first = this.indexAt(top - overscan);
    const end = Math.min(this.heights.length, this.indexAt(top + innerHeight + overscan) + 1);
    for (const [index, slot] of this.slots) {
      if (index >= first && index < end) continue;
      slot.remove();
      this.slots.delete(index);
      this.missing.delete(index);
    }
    for (let index = end - 1; index >= first; index--) {
      if (this.slots.has(index)) continue;
      const slot = make("article", "row");
      slot.dataset.row = String(index);
      slot.appendChild(make("div", "spacer")).style.height = `${this.heights[index]}px`;
      this.container.insertBefore(slot, this.slots.get(index + 1) ?? null);
      this.slots.set(index, slot);
      this.missing.add(index);
    }
    byId("above").style.height = `${this.offsetOf(first)}px`;
    byId("below").style.height = `${this.offsetOf(this.heights.length) - this.offsetOf(end)}px`;
  }

  /** @param {Update} update */
  apply(update) {
    this.heights = this.heights.concat(update.heights);
    if (update.follow) this.following = true;
    if (update.top !== undefined) this.scrollToRow(update.top, 0);
    else if (update.reveal !== undefined && !this.isInView(update.reveal)) this.scrollToRow(update.reveal, innerHeight / 3);
    else this.place(this.following ? this.offsetOf(this.heights.length) - innerHeight : scrollY);

    for (const index of update.stale) if (this.slots.has(index)) this.missing.add(index);
    for (const [index, row] of Object.entries(update.rows)) this.fill(Number(index), row);
  }

  /** @param {number} index @param {Row} row */
  fill(index, row) {
    const slot = this.slots.get(index);
    if (!slot) return;
    const focusedKey = slot.contains(document.activeElement) && callKeyOf(document.activeElement);
    slot.replaceChildren(renderRow(row, index));
    this.missing.delete(index);
    if (focusedKey) headOfCall(focusedKey)?.focus({ preventScroll: true });
    const toggled = headOfCall(this.toggledCall)?.parentElement;
    if (!toggled || !slot.contains(toggled)) return;
    this.toggledCall = "";
    this.bringIntoView(toggled);
  }

  /**
   * Shows as much as fits of what was just opened, without losing its first line.
   * @param {Element} element
   */
  bringIntoView(element) {
    const box = element.getBoundingClientRect();
    scrollBy(0, Math.max(0, Math.min(box.top - 8, box.bottom + 8 - innerHeight)));
    this.following = distanceFromEnd() < nearEnd / 2;
  }

  /** @param {number} index */
  isInView(index) {
    const box = this.slots.get(index)?.getBoundingClientRect();
    return box !== undefined && box.bottom > 12 && box.top < innerHeight - 12;
  }

  /** @param {number} index @param {number} margin */
  scrollToRow(index, margin) {
    const top = this.offsetOf(Math.min(index, this.heights.length)) - margin;
    this.following = false;
    this.place(top);
    scrollTo(0, top);
  }
}
