// Plays a recording, its notes on the piano, or both, and says where it is.

import { fill, find } from "./dom.js";
import { Piano } from "./piano.js";
import { clock, within } from "./words.js";

const TICK = 25; // milliseconds
const AHEAD = 0.15; // seconds by which notes are handed to the piano
const SHORTEST_LOOP = 0.2;
const piano = new Piano();

export class Player {
  /** @type {Note[]} */
  notes = [];
  /** @type {{start: number, end?: number}?} */
  loop = null;
  duration = 0;
  time = 0;
  #audio = new Audio();
  #timer = 0;
  #lastTick = 0;
  #struckUntil = 0;
  #stopAt = Number.POSITIVE_INFINITY;

  /** @param {HTMLElement} element @param {(time: number) => void} onMove */
  constructor(element, onMove) {
    fill(element, "transport");
    this.element = element;
    this.onMove = onMove;
    this.button = find(element, ".play");
    this.position = find(element, ".position", HTMLInputElement);
    this.hear = find(element, ".hear", HTMLSelectElement);
    this.speed = find(element, ".speed", HTMLSelectElement);
    this.button.addEventListener("click", () => this.toggle());
    this.position.addEventListener("input", () => this.seek(this.position.valueAsNumber));
    this.hear.addEventListener("change", () => this.seek(this.time));
    this.speed.addEventListener("change", () => this.seek(this.time));
    find(element, ".loop").addEventListener("click", () => this.#markLoop());
    this.#audio.addEventListener("error", () => this.#offerRecording(false));
    this.#audio.addEventListener("durationchange", () => {
      if (Number.isFinite(this.#audio.duration)) this.duration = Math.max(this.duration, this.#audio.duration);
      this.#show();
    });
    addEventListener("hashchange", () => this.pause());
    addEventListener("keydown", (event) => {
      const isOnControl = event.target instanceof Element && event.target.closest("button, select, input, a");
      if (event.key === " " && !isOnControl && element.offsetParent) {
        event.preventDefault();
        this.toggle();
      }
    });
  }

  /** @param {Blob | undefined} recording @param {Note[]} notes @param {number} duration */
  load(recording, notes, duration) {
    this.pause();
    URL.revokeObjectURL(this.#audio.src);
    this.#audio.src = URL.createObjectURL(recording ?? new Blob());
    this.#offerRecording(true);
    this.notes = notes;
    this.duration = duration;
    this.loop = null;
    this.seek(0);
  }

  get isPlaying() {
    return this.#timer !== 0;
  }

  toggle() {
    return this.isPlaying ? this.pause() : this.play();
  }

  async play(until = Number.POSITIVE_INFINITY) {
    await piano.wake().catch(() => {}); // the recording can play without it
    this.pause();
    this.#stopAt = until;
    this.#timer = setInterval(() => this.#tick(), TICK);
    this.button.textContent = "Pause";
    this.seek(this.time < this.duration ? this.time : 0);
  }

  pause() {
    clearInterval(this.#timer);
    this.#timer = 0;
    this.#audio.pause();
    piano.hush();
    this.button.textContent = "Play";
  }

  /** @param {number} time */
  seek(time) {
    this.time = within(time, 0, this.duration);
    this.#struckUntil = this.time;
    this.#lastTick = performance.now();
    this.#audio.currentTime = this.time;
    this.#audio.playbackRate = Number(this.speed.value);
    this.#audio.muted = this.hear.value === "piano";
    piano.hush();
    if (this.isPlaying && !(this.#audio.duration <= this.time)) this.#audio.play().catch(() => {});
    this.#show();
  }

  /** @param {number} one @param {number} other its two ends */
  setLoop(one, other) {
    const start = within(Math.min(one, other), 0, this.duration);
    const end = within(Math.max(one, other), 0, this.duration);
    this.loop = end - start < SHORTEST_LOOP ? null : { start, end };
    this.seek(start);
  }

  /** @param {Note} note */
  async sound(note) {
    await piano.wake().catch(() => {});
    piano.strike(note, 0, Math.min(1 / 2, note.end - note.start));
  }

  /** A browser cannot play MIDI, nor some kinds of recording. @param {boolean} canPlay */
  #offerRecording(canPlay) {
    for (const option of this.hear.options) option.disabled = !canPlay && option.value !== "piano";
    this.hear.value = canPlay ? "recording" : "piano";
  }

  #markLoop() {
    if (this.loop && this.loop.end === undefined) this.setLoop(this.loop.start, this.time);
    else this.loop = this.loop ? null : { start: this.time };
    this.#show();
  }

  #tick() {
    const speed = Number(this.speed.value);
    const now = performance.now();
    const hasRecording = !this.#audio.error && !this.#audio.paused;
    this.time = hasRecording ? this.#audio.currentTime : this.time + (speed * (now - this.#lastTick)) / 1000;
    this.#lastTick = now;
    const end = Math.min(this.loop?.end ?? this.duration, this.#stopAt);
    if (this.time >= end && this.loop?.end === end) return this.seek(this.loop.start);
    if (this.time >= end) this.pause();
    else if (this.hear.value !== "recording") this.#strikeUntil(Math.min(end, this.time + AHEAD), speed);
    this.#show();
  }

  /** @param {number} time @param {number} speed */
  #strikeUntil(time, speed) {
    for (const note of this.notes.filter(({ start }) => start >= this.#struckUntil && start < time)) {
      piano.strike(note, (note.start - this.time) / speed, (note.end - note.start) / speed);
    }
    this.#struckUntil = time;
  }

  #show() {
    this.position.max = String(this.duration);
    this.position.valueAsNumber = this.time;
    find(this.element, ".clock").textContent = `${clock(this.time)} / ${clock(this.duration)}`;
    const whileLooping = this.loop?.end === undefined ? "Loop to here" : "Stop looping";
    find(this.element, ".loop").textContent = this.loop ? whileLooping : "Loop from here";
    this.onMove(this.time);
  }
}
