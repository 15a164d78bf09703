// One job at a time, with its progress, a way to cancel it, and its error.

import { fill, find, say } from "./dom.js";

/** @typedef {{signal: AbortSignal, report: (share: number) => void}} Job */

export class Status {
  /** @type {AbortController?} */
  #running = null;

  /** @param {HTMLElement} element */
  constructor(element) {
    fill(element, "status");
    this.working = find(element, ".working");
    this.bar = find(element, "progress", HTMLProgressElement);
    this.error = find(element, ".error");
    find(element, "button").addEventListener("click", () => this.cancel());
  }

  cancel() {
    this.#running?.abort();
    this.working.hidden = true;
    say(this.error, null);
  }

  /** @param {unknown} error */
  fail(error) {
    say(this.error, error instanceof Error ? error.message : String(error));
  }

  /** Takes the place of the job before. @param {string} words @param {(job: Job) => Promise<unknown>} work */
  async run(words, work) {
    this.cancel();
    this.#running = new AbortController();
    const { signal } = this.#running;
    find(this.working, "span").textContent = words;
    this.bar.removeAttribute("value");
    this.working.hidden = false;
    try {
      await work({ signal, report: (share) => this.bar.setAttribute("value", String(share)) });
    } catch (error) {
      if (!signal.aborted) this.fail(error);
    }
    if (!signal.aborted) this.working.hidden = true;
  }
}
