// Correcting notes in the roll, by pointer, buttons or keys, with undo.

import { find, onButtons } from "./dom.js";
import { RULER } from "./roll.js";
import { clock, HIGHEST_KEY, LOWEST_KEY, noteName, within } from "./words.js";

const NUDGE = 0.05; // seconds
const NEW_NOTE = { length: 0.4, midi: 60, velocity: 70 };
const DRAG_FROM = 4; // pixels
const KEYS = new Map([
  ["ArrowUp", "up"],
  ["ArrowDown", "down"],
  ["ArrowLeft", "previous"],
  ["ArrowRight", "next"],
  ["Shift+ArrowLeft", "earlier"],
  ["Shift+ArrowRight", "later"],
  ["Delete", "delete"],
  ["Backspace", "delete"],
  ["Enter", "add"],
]);

/** @param {number} seconds */
const rounded = (seconds) => Math.round(1000 * seconds) / 1000;

/** @param {Note} note @param {number} seconds @param {number} semitones @returns {Note} */
function moved({ start, end, release, midi, velocity }, seconds, semitones) {
  const shift = Math.max(seconds, -start);
  return {
    start: rounded(start + shift),
    end: rounded(end + shift),
    release: release && rounded(release + shift),
    midi: within(midi + semitones, LOWEST_KEY, HIGHEST_KEY),
    velocity,
  };
}

export class Editor {
  /** @type {Take[]} */
  #history = [];
  #place = 0; // in the history
  /** @type {Record<string, () => void>} */
  #actions = {
    add: () => this.#add(this.roll.player.time, this.roll.chosen?.midi ?? NEW_NOTE.midi),
    delete: () => this.roll.chosen && this.#replace(this.roll.chosen, null),
    up: () => this.#move(0, 1),
    down: () => this.#move(0, -1),
    earlier: () => this.#move(-NUDGE, 0),
    later: () => this.#move(NUDGE, 0),
    previous: () => this.#step(-1),
    next: () => this.#step(1),
    undo: () => this.#goTo(this.#place - 1, null),
    redo: () => this.#goTo(this.#place + 1, null),
  };

  /** @param {import("./roll.js").Roll} roll @param {HTMLElement} buttons @param {(take: Take) => void} onChange */
  constructor(roll, buttons, onChange) {
    this.roll = roll;
    this.buttons = buttons;
    this.onChange = onChange;
    onButtons(buttons, (action) => this.#actions[action]());
    roll.canvas.addEventListener("pointerdown", (event) => this.#press(event));
    roll.canvas.addEventListener("dblclick", (event) => {
      const { time, key, note } = roll.at(event);
      if (!note && event.offsetY > RULER) this.#add(time, key);
    });
    roll.element.addEventListener("keydown", (event) => {
      const action = KEYS.get((event.shiftKey ? "Shift+" : "") + event.key);
      if (!action || event.altKey) return;
      event.preventDefault();
      this.#actions[action]();
    });
    addEventListener("keydown", (event) => {
      const isUndo = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
      if (!isUndo || !buttons.offsetParent || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      this.#actions[event.shiftKey ? "redo" : "undo"]();
    });
  }

  get take() {
    return this.#history[this.#place];
  }

  /** @param {Take} take */
  open(take) {
    this.#history = [take];
    this.#place = 0;
    this.roll.show(take.notes, true);
    this.choose(null);
  }

  /** @param {Partial<Take>} fields @param {Note?} chosen */
  change(fields, chosen = this.roll.chosen) {
    this.#history.splice(this.#place + 1, Number.POSITIVE_INFINITY, { ...this.take, ...fields });
    this.#goTo(this.#place + 1, chosen);
  }

  /** @param {Note?} note */
  choose(note) {
    this.roll.chosen = note;
    this.roll.draw();
    const words = note ? `${noteName(note.midi)} at ${clock(note.start)}` : "Choose a note to move or delete it";
    find(this.buttons, ".chosen").textContent = words;
    find(this.buttons, ".for-note").hidden = !note;
    find(this.buttons, "[value=undo]", HTMLButtonElement).disabled = this.#place === 0;
    find(this.buttons, "[value=redo]", HTMLButtonElement).disabled = this.#place === this.#history.length - 1;
  }

  /** @param {number} place @param {Note?} chosen */
  #goTo(place, chosen) {
    if (!this.#history[place]) return;
    this.#place = place;
    this.roll.show(this.take.notes, false);
    this.choose(chosen);
    this.onChange(this.take);
  }

  /** The notes stay in the server's order, by which the score names them. @param {Note?} old @param {Note?} fresh */
  #replace(old, fresh) {
    const notes = this.take.notes.filter((note) => note !== old).concat(fresh ?? []);
    this.change({ notes: notes.sort((one, other) => one.start - other.start || one.midi - other.midi) }, fresh);
    if (fresh) this.roll.player.sound(fresh);
  }

  /** @param {number} time @param {number} midi */
  #add(time, midi) {
    this.#replace(null, moved({ start: 0, end: NEW_NOTE.length, midi, velocity: NEW_NOTE.velocity }, time, 0));
  }

  /** @param {number} seconds @param {number} semitones */
  #move(seconds, semitones) {
    if (this.roll.chosen) this.#replace(this.roll.chosen, moved(this.roll.chosen, seconds, semitones));
  }

  /** To the next note or the one before, or at first to the one at the cursor. @param {number} direction */
  #step(direction) {
    const { notes, chosen, player } = this.roll;
    const note = chosen ? notes[notes.indexOf(chosen) + direction] : notes.find(({ end }) => end > player.time);
    if (!note) return;
    this.choose(note);
    player.seek(note.start);
    player.sound(note);
  }

  /** A click chooses a note or jumps. A drag moves a note, or elsewhere marks a loop. @param {PointerEvent} press */
  #press(press) {
    if (press.button) return;
    const { roll } = this;
    const from = roll.at(press);
    const { note } = from;
    const gesture = new AbortController();
    let isDrag = false;
    roll.canvas.setPointerCapture(press.pointerId);
    this.choose(note ?? null);

    /** @param {PointerEvent} event */
    const drag = (event) => {
      isDrag ||= Math.hypot(event.x - press.x, event.y - press.y) > DRAG_FROM;
      if (!isDrag) return;
      const to = roll.at(event);
      if (!note) return roll.player.setLoop(from.time, to.time);
      const seconds = Math.abs(event.x - press.x) > DRAG_FROM ? to.time - from.time : 0;
      const ghost = moved(note, seconds, to.key - from.key);
      roll.notes = this.take.notes.map((other) => (other === note ? ghost : other));
      this.choose(ghost);
    };
    /** @param {PointerEvent} event */
    const letGo = (event) => {
      gesture.abort();
      roll.notes = this.take.notes;
      if (event.type === "pointercancel") this.choose(null);
      else if (note && isDrag) this.#replace(note, roll.chosen);
      else if (note) roll.player.sound(note);
      else if (!isDrag) roll.player.seek(from.time);
    };
    roll.canvas.addEventListener("pointermove", drag, { signal: gesture.signal });
    roll.canvas.addEventListener("pointerup", letGo, { signal: gesture.signal });
    roll.canvas.addEventListener("pointercancel", letGo, { signal: gesture.signal });
  }
}
