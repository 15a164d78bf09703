// A place to drop a file, choose one, record, or take the example.

import { STOPPED } from "./api.js";
import { fill, find } from "./dom.js";
import { record } from "./microphone.js";
import { clock } from "./words.js";

/** @typedef {import("./status.js").Status} Status */

/** @param {HTMLElement} element @param {Status} status @param {(file: File) => unknown} onFile */
export function chooser(element, status, onFile, onRecording = onFile) {
  fill(element, "chooser");
  const { what, example, filesOnly } = element.dataset;
  const input = find(element, "input", HTMLInputElement);
  find(element, ".what").textContent = `Drop ${what}`;
  find(element, ".record").hidden = filesOnly !== undefined;
  find(element, ".example").hidden = !example;

  find(element, ".browse").addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    if (input.files?.length) onFile(input.files[0]);
    input.value = "";
  });
  element.addEventListener("dragover", () => element.classList.add("over"));
  element.addEventListener("dragleave", () => element.classList.remove("over"));
  element.addEventListener("drop", (event) => {
    element.classList.remove("over");
    if (event.dataTransfer?.files.length) onFile(event.dataTransfer.files[0]);
  });
  find(element, ".example").addEventListener("click", async () => {
    const response = await fetch(`sounds/${example}`).catch(() => status.fail(STOPPED));
    if (response) onFile(new File([await response.blob()], "Example.mp3", { type: "audio/mpeg" }));
  });
  recordButton(find(element, ".record", HTMLButtonElement), status, () => {}, onRecording);

  return {
    /** Shows which file is in it. @param {File?} file */
    hold(file) {
      element.classList.toggle("filled", Boolean(file));
      find(element, ".what").textContent = file?.name ?? `Drop ${what}`;
    },
  };
}

/**
 * Makes a button start and stop a recording.
 * @param {HTMLButtonElement} button
 * @param {Status} status
 * @param {Parameters<typeof record>[0]} onBlock
 * @param {(file: File) => unknown} onFile
 */
export function recordButton(button, status, onBlock, onFile) {
  const label = button.textContent;
  /** @type {Awaited<ReturnType<typeof record>> | void} */
  let recording;
  let isOpening = false;

  async function start() {
    status.cancel();
    let seconds = 0;
    isOpening = true;
    recording = await record((samples, rate) => {
      seconds += samples.length / rate;
      button.textContent = `Stop (${clock(seconds)})`;
      onBlock(samples, rate);
    }).catch((error) => status.fail(error));
    isOpening = false;
    button.classList.toggle("active", Boolean(recording));
  }

  function stop() {
    if (!recording) return;
    const file = recording.stop();
    recording = undefined;
    button.textContent = label;
    button.classList.remove("active");
    onFile(file);
  }

  button.addEventListener("click", () => (recording ? stop() : isOpening || start()));
  addEventListener("hashchange", stop);
  return { stop };
}
