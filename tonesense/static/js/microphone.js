// Recording, with none of the processing that browsers do for speech.

import { within } from "./words.js";

const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const FULL_SCALE = 32767;
const BLOCKS_A_PART = 500; // after which they become a Blob, which the browser may keep on disk
const REFUSALS = new Map([
  ["NotAllowedError", "The microphone was refused. Allow it beside the address bar, then try again."],
  ["NotFoundError", "No microphone was found. Plug one in, then try again."],
]);

/**
 * Starts to record. `stop` gives the take as a WAV file.
 * @param {(samples: Float32Array<ArrayBuffer>, rate: number) => void} onBlock
 */
export async function record(onBlock) {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED }).catch((error) => {
    throw new Error(REFUSALS.get(error.name) ?? "The microphone cannot be opened. Is another program using it?");
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("js/capture.js");
  const mono = /** @type {const} */ ({ numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
  const capture = new AudioWorkletNode(context, "capture", mono);
  /** @type {BlobPart[]} */
  let parts = [];
  capture.port.onmessage = ({ data }) => {
    parts.push(Int16Array.from(data, (/** @type {number} */ sample) => FULL_SCALE * within(sample, -1, 1)));
    if (parts.length === BLOCKS_A_PART) parts = [new Blob(parts)];
    onBlock(data, context.sampleRate);
  };
  context.createMediaStreamSource(stream).connect(capture);
  /** @param {Event} event */
  const askBeforeLeaving = (event) => event.preventDefault();
  addEventListener("beforeunload", askBeforeLeaving);

  function stop() {
    removeEventListener("beforeunload", askBeforeLeaving);
    capture.port.onmessage = null;
    for (const track of stream.getTracks()) track.stop();
    context.close();
    const samples = new Blob(parts);
    const when = new Date().toLocaleString("sv").replaceAll(":", "."); // which is 2027-01-31 18.05.00
    return new File([wavHeader(samples.size, context.sampleRate), samples], `Take ${when}.wav`, { type: "audio/wav" });
  }
  return { stop };
}

/** For mono 16-bit samples. @param {number} bytes @param {number} rate */
function wavHeader(bytes, rate) {
  const [pcm, channels, bytesPerSample, bits] = [1, 1, 2, 16];
  const format = new Blob([
    Uint16Array.of(pcm, channels),
    Uint32Array.of(rate, rate * bytesPerSample),
    Uint16Array.of(bytesPerSample, bits),
  ]);
  const chunks = new Blob(["WAVEfmt ", Uint32Array.of(format.size), format, "data", Uint32Array.of(bytes)]);
  return new Blob(["RIFF", Uint32Array.of(chunks.size + bytes), chunks]);
}
