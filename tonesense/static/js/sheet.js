// An engraved score, a page at a time. It lies in a shadow root, so that its ids and styles reach nothing else.

import { fill, find, make, onButtons } from "./dom.js";

const STYLE = `
  svg { display: block; }
  .note { cursor: pointer; }
  .lit { fill: #c2570c; color: #c2570c; filter: drop-shadow(0 0 60px #ffb74d) drop-shadow(0 0 60px #ffb74d); }`;
const NOTE_ID = /<g id="([^"]+)" class="note"/g;
const REACH = 40; // pixels from a click to its note
const FOOT = 40; // below the last system, in the page's own units

export class Sheet {
  /** @type {string[]} */
  #pages = [];
  #page = 0;
  /** @type {Map<string, number>} */
  #pageOfNote = new Map();
  #lit = "";

  /** @param {HTMLElement} element @param {(id: string) => void} onNote @param {string} clickable a selector */
  constructor(element, onNote, clickable) {
    fill(element, "sheet");
    this.paper = find(element, ".paper");
    this.turning = find(element, ".turning");
    this.root = find(this.paper, "div").attachShadow({ mode: "open" });
    onButtons(this.turning, (step) => {
      this.#turnTo(this.#page + Number(step));
      this.paper.scrollTop = 0;
    });
    this.paper.addEventListener("click", ({ x, y }) => {
      const distances = [...this.root.querySelectorAll(clickable)].map((note) => {
        const box = (note.querySelector(".notehead") ?? note).getBoundingClientRect();
        return { id: note.id, distance: Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y) };
      });
      const nearest = distances.sort((one, other) => one.distance - other.distance).at(0);
      if (nearest && nearest.distance < REACH) onNote(nearest.id);
    });
  }

  /** @param {string[]} pages as SVG */
  show(pages) {
    this.#pages = pages;
    this.#pageOfNote = new Map(pages.flatMap((svg, page) => [...svg.matchAll(NOTE_ID)].map(([, id]) => [id, page])));
    this.#turnTo(Math.max(0, Math.min(this.#page, pages.length - 1)));
  }

  /** @param {string} id */
  has(id) {
    return this.#pageOfNote.has(id);
  }

  /** Lights those notes, and brings the last one into view. @param {string[]} ids */
  light(ids) {
    const page = this.#pageOfNote.get(ids.findLast((id) => this.has(id)) ?? "");
    if (ids.join() === this.#lit) return;
    if (page !== undefined && page !== this.#page) this.#turnTo(page);
    this.#lit = ids.join();
    for (const note of this.root.querySelectorAll(".lit")) note.classList.remove("lit");
    const notes = ids.flatMap((id) => this.root.getElementById(id) ?? []);
    for (const note of notes) note.classList.add("lit");
    const system = notes.at(-1)?.closest(".system")?.getBoundingClientRect();
    const view = this.paper.getBoundingClientRect();
    if (system && (system.top < view.top || system.bottom > Math.min(view.bottom, innerHeight))) {
      this.paper.scrollTop += system.top - view.top;
    }
  }

  /** @param {number} page */
  #turnTo(page) {
    const count = this.#pages.length;
    this.#page = page;
    this.#lit = "";
    this.root.replaceChildren(make("style", {}, STYLE));
    if (count) {
      this.root.append(new DOMParser().parseFromString(this.#pages[page], "image/svg+xml").documentElement);
      this.#trim();
    }
    this.turning.hidden = count < 2;
    find(this.turning, "span").textContent = `Page ${page + 1} of ${count}`;
    find(this.turning, "[value='-1']", HTMLButtonElement).disabled = page === 0;
    find(this.turning, "[value='1']", HTMLButtonElement).disabled = page === count - 1;
  }

  /** Hides the blank paper below the music. */
  #trim() {
    const svg = find(this.root, "svg", SVGSVGElement);
    const whole = svg.getBoundingClientRect();
    const music = find(svg, ".page-margin").getBoundingClientRect();
    const { width, height } = svg.viewBox.baseVal;
    const used = ((music.bottom - whole.top) / whole.height) * height + FOOT;
    Object.assign(find(this.paper, "div").style, { aspectRatio: `${width} / ${used}`, overflow: "hidden" });
  }
}
