"use strict";

/** What follows the rows: the response that is streaming, and what the thread is busy with. */
class Tail {
  constructor() {
    this.thoughts = make("span", "");
    this.reasoning = fold("reasoning", "thinking", "Reasoning…", this.thoughts);
    this.blocks = make("div", "");
    this.live = make("div", "live");
    byId("footer").before(this.live);
    this.shownFooter = "";
    this.countdown = 0;
    byId("stream").append(this.reasoning, this.blocks);
    document.body.append(button("follow", "Go to the latest message", icon("arrow-down")));
  }

  /**
   * Blocks that are finished stay as they are, so text in them can be selected.
   * @param {StreamUpdate} stream
   */
  showStream(stream) {
    if (!stream.keepReasoning) this.thoughts.replaceChildren();
    if (stream.reasoning) this.thoughts.append(stream.reasoning);
    this.reasoning.hidden = !this.thoughts.hasChildNodes();
    while (this.blocks.children.length > stream.keptBlocks) this.blocks.lastElementChild?.remove();
    this.blocks.append(...stream.blocks.map(markdown));
    byId("stream").hidden = this.reasoning.hidden && !this.blocks.hasChildNodes();
  }

  /** @param {Live} live */
  showLive({ call, output }) {
    this.live.replaceChildren();
    if (output) this.live.append(make("pre", "", output));
    if (!call) return;
    const facts = [make("span", "target", call.target), make("span", "label"), make("span", "fact", call.size)];
    this.live.append(make("div", "call-head", icon(call.icon), make("span", "verb", call.verb), ...facts));
  }

  /** @param {Footer} footer */
  showFooter(footer) {
    const signature = JSON.stringify(footer);
    if (signature === this.shownFooter) return;
    this.shownFooter = signature;
    clearInterval(this.countdown);
    document.body.classList.toggle("running", footer.running);
    document.body.classList.toggle("read-only", footer.readOnly);

    const parts = footer.queued.length > 0 ? [this.queue(footer.queued)] : [];
    if (footer.retryAt) parts.unshift(this.retry(footer));
    else if (footer.activity) parts.unshift(make("div", "note activity", icon("running"), footer.activity));
    if (footer.canContinue) {
      const why = footer.unfinished && make("span", "", "The run ends here, unfinished.");
      const model = footer.failed && button("chooseModel", "Check the key, or try another model", "Model and key…");
      parts.push(make("div", "note continue", button("continue", "Go on from here", icon("play"), "Continue"), model, why));
    }
    byId("footer").replaceChildren(...parts);
  }

  /** @param {string[]} texts */
  queue(texts) {
    const takeBack = button("takeBack", "Move it back to the composer", "Take back");
    const head = make("div", "remark", make("span", "", "Queued for the next step"), takeBack);
    return make("div", "prompt queued", head, ...texts.map((text) => make("div", "prompt-text", text)));
  }

  /** @param {Footer} footer */
  retry(footer) {
    const left = make("b", "countdown");
    const tick = () => {
      left.textContent = ` Trying again in ${Math.max(0, Math.ceil((footer.retryAt - Date.now()) / 1000))} s`;
    };
    tick();
    this.countdown = setInterval(tick, 500);
    const text = make("span", "", footer.activity, left);
    return make("div", "note warning retry", icon("clock"), text, button("stop", "Stop the run", "Cancel"));
  }
}
