// The piano sound. Its samples are one file, which examples/make.py renders.

import { within } from "./words.js";

const FIRST_KEY = 23;
const KEYS_APART = 4;
const SAMPLES = 22;
const SLOT = 4; // seconds
const LONGEST = 3.8;
const DAMPING = 0.05; // seconds, as a time constant
const LOUDEST = 127;

export class Piano {
  /** @type {AudioContext | undefined} */
  #context;
  /** @type {AudioBuffer | undefined} */
  #samples;
  /** @type {AudioNode | undefined} */
  #output;
  /** @type {Set<AudioBufferSourceNode>} */
  #sounding = new Set();

  /** A browser allows sound only after a click or a key. */
  async wake() {
    this.#context ??= new AudioContext();
    if (!this.#output) {
      this.#output = new DynamicsCompressorNode(this.#context);
      this.#output.connect(this.#context.destination);
    }
    this.#samples ??= await this.#context.decodeAudioData(await (await fetch("sounds/keys.mp3")).arrayBuffer());
  }

  /** @param {Note} note @param {number} delay @param {number} length both in seconds */
  strike({ midi, velocity }, delay, length) {
    if (!this.#context || !this.#output) return;
    const slot = within(Math.round((midi - FIRST_KEY) / KEYS_APART), 0, SAMPLES - 1);
    const detune = 100 * (midi - FIRST_KEY - slot * KEYS_APART);
    const source = new AudioBufferSourceNode(this.#context, { buffer: this.#samples, detune });
    const volume = new GainNode(this.#context, { gain: (velocity / LOUDEST) ** 2 });
    const start = this.#context.currentTime + Math.max(0, delay);
    volume.gain.setTargetAtTime(0, start + length, DAMPING);
    source.connect(volume).connect(this.#output);
    source.start(start, slot * SLOT, Math.min(LONGEST, length + 6 * DAMPING));
    source.onended = () => this.#sounding.delete(source);
    this.#sounding.add(source);
  }

  hush() {
    for (const source of this.#sounding) source.stop();
  }
}
