// The piano roll. Only what is in view is drawn, so its length costs nothing.

import { find } from "./dom.js";
import { clock, HIGHEST_KEY, isBlack, LOWEST_KEY, noteName, OCTAVE, within } from "./words.js";

// In pixels.
const PER_SECOND = 90;
const MARGIN = 36; // for the keys' names
export const RULER = 42; // for times and chords
const PEDAL_LANE = 12;
const NAMED_FROM = 10; // the height of a note with room for its name
const REACH = 5; // around a note, within which it is hit
const SPARE_KEYS = 3;
const LEAST_KEYS = 20;
const COLOURS = {
  ink: "#22282a",
  soft: "#5d6669",
  line: "#e6e3db",
  black: "#f6f5f1",
  note: "#17665c",
  warm: "#c2570c",
};

export class Roll {
  /** @type {Note[]} */
  notes = [];
  /** @type {Named[]} */
  labels = [];
  /** @type {Span[]} */
  pedal = [];
  /** @type {Note?} */
  chosen = null;
  #lowest = LOWEST_KEY;
  #highest = HIGHEST_KEY;
  #perSecond = PER_SECOND;
  #frame = 0;

  /** @param {HTMLElement} element @param {import("./player.js").Player} player */
  constructor(element, player) {
    this.element = element;
    this.player = player;
    this.canvas = find(element, "canvas", HTMLCanvasElement);
    element.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(element);
  }

  /** @param {Note[]} notes @param {boolean} isNew whether the range of keys may shrink */
  show(notes, isNew) {
    const keys = [...new Set(notes.map((note) => note.midi))];
    if (!isNew) keys.push(this.#lowest + SPARE_KEYS, this.#highest - SPARE_KEYS);
    if (!keys.length) keys.push(LOWEST_KEY, HIGHEST_KEY);
    const spare = Math.max(SPARE_KEYS, isNew ? Math.ceil((LEAST_KEYS - Math.max(...keys) + Math.min(...keys)) / 2) : 0);
    this.#lowest = Math.min(...keys) - spare;
    this.#highest = Math.max(...keys) + spare;
    this.notes = notes;
    this.draw();
  }

  /** Scrolls to a time that is out of view. @param {number} time */
  follow(time) {
    const x = this.#x(time);
    if (x < MARGIN || x > 0.9 * this.element.clientWidth) this.element.scrollLeft += x - 3 * MARGIN;
    this.draw();
  }

  /** What lies under the pointer. @param {MouseEvent} event */
  at({ offsetX, offsetY }) {
    const time = Math.max(0, (offsetX + this.element.scrollLeft - MARGIN) / this.#perSecond);
    const key = within(this.#highest - Math.floor((offsetY - RULER) / this.#keyHeight), LOWEST_KEY, HIGHEST_KEY);
    /** @param {Note} note */
    const distance = (note) => Math.abs(this.#y(note.midi) + this.#keyHeight / 2 - offsetY);
    const near = this.notes.filter(
      (note) => note.start <= time && time <= note.end && distance(note) <= Math.max(REACH, this.#keyHeight / 2),
    );
    return { time, key, note: near.sort((one, other) => distance(one) - distance(other)).at(0) };
  }

  draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#paint());
  }

  get #keyHeight() {
    return (this.canvas.clientHeight - RULER - PEDAL_LANE) / (this.#highest - this.#lowest + 1);
  }

  /** @param {number} time */
  #x(time) {
    return MARGIN + time * this.#perSecond - this.element.scrollLeft;
  }

  /** @param {number} key */
  #y(key) {
    return RULER + (this.#highest - key) * this.#keyHeight;
  }

  #paint() {
    const { canvas, player } = this;
    const width = this.element.clientWidth;
    const pen = canvas.getContext("2d");
    if (!pen || !width) return;
    this.#perSecond = Math.max(PER_SECOND, (width - MARGIN) / Math.max(1, player.duration));
    find(this.element, "div").style.width = `${Math.floor(MARGIN + player.duration * this.#perSecond)}px`;
    canvas.style.width = `${width}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const first = this.element.scrollLeft / this.#perSecond;
    const last = first + width / this.#perSecond;
    /** @param {Span} span */
    const isInView = (span) => span.end >= first && span.start <= last;

    this.#paintGrid(pen, first, last);
    pen.fillStyle = `${COLOURS.warm}22`;
    if (player.loop) this.#band(pen, { end: player.time, ...player.loop }, 0, canvas.clientHeight);
    pen.fillStyle = COLOURS.soft;
    for (const press of this.pedal.filter(isInView)) this.#band(pen, press, canvas.clientHeight - 8, 4);
    for (const note of this.notes.filter(isInView)) this.#paintNote(pen, note);
    this.#paintLabels(pen, this.labels.filter(isInView));
    pen.fillStyle = COLOURS.warm;
    pen.fillRect(this.#x(player.time), 0, 2, canvas.clientHeight);
    this.#paintMargin(pen);
  }

  /** @param {CanvasRenderingContext2D} pen @param {Span} span @param {number} top @param {number} height */
  #band(pen, { start, end }, top, height) {
    pen.beginPath();
    pen.roundRect(this.#x(start), top, (end - start) * this.#perSecond - 1, height, 2);
    pen.fill();
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} first @param {number} last */
  #paintGrid(pen, first, last) {
    pen.fillStyle = COLOURS.black;
    for (let key = this.#lowest; key <= this.#highest; key++) {
      if (isBlack(key)) pen.fillRect(0, this.#y(key), this.element.clientWidth, this.#keyHeight);
    }
    for (let second = Math.floor(first); second <= last; second++) {
      pen.fillStyle = COLOURS.line;
      pen.fillRect(this.#x(second), RULER, 1, this.canvas.clientHeight);
      pen.fillStyle = COLOURS.soft;
      pen.fillText(clock(second), this.#x(second) + 3, RULER / 4);
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {Note} note */
  #paintNote(pen, note) {
    const top = this.#y(note.midi);
    pen.fillStyle = note === this.chosen ? COLOURS.warm : COLOURS.note;
    pen.globalAlpha = 0.3; // for the part that only the pedal holds
    this.#band(pen, note, top, this.#keyHeight);
    pen.globalAlpha = within(0.4 + note.velocity / 150, 0, 1);
    this.#band(pen, { start: note.start, end: note.release ?? note.end }, top, this.#keyHeight);
    pen.globalAlpha = 1;
    const name = noteName(note.midi);
    if (this.#keyHeight >= NAMED_FROM && pen.measureText(name).width + 6 < (note.end - note.start) * this.#perSecond) {
      pen.fillStyle = "white";
      pen.fillText(name, this.#x(note.start) + 3, top + this.#keyHeight / 2 + 1);
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {Named[]} labels */
  #paintLabels(pen, labels) {
    pen.save();
    pen.font = "600 13px system-ui, sans-serif";
    pen.fillStyle = COLOURS.ink;
    let free = MARGIN;
    for (const { start, end, name } of labels) {
      const x = Math.max(free, this.#x(start));
      if (x >= this.#x(end)) continue;
      pen.fillText(name, x + 2, (3 * RULER) / 4);
      free = x + pen.measureText(`${name}  `).width;
    }
    pen.restore();
  }

  /** @param {CanvasRenderingContext2D} pen */
  #paintMargin(pen) {
    pen.fillStyle = "white";
    pen.fillRect(0, 0, MARGIN, this.canvas.clientHeight);
    pen.fillStyle = COLOURS.soft;
    for (let key = OCTAVE * Math.ceil(this.#lowest / OCTAVE); key <= this.#highest; key += OCTAVE) {
      pen.fillText(noteName(key), 8, this.#y(key) + this.#keyHeight / 2);
    }
    if (this.pedal.length) pen.fillText("Ped.", 6, this.canvas.clientHeight - PEDAL_LANE / 2);
  }
}
