// The first view: a recording goes in, and is kept as a take.

import { analyse } from "./api.js";
import { chooser } from "./chooser.js";
import { find, make } from "./dom.js";
import { Status } from "./status.js";
import * as store from "./store.js";
import { clock } from "./words.js";

const OUT_OF_TUNE = 20; // cents
const view = find(document, "#transcribe");
const status = new Status(find(view, ".status"));
chooser(find(view, ".chooser"), status, transcribe, async (file) => transcribe(file, await keep(file)));

/** What the microphone recorded is nowhere else, so it is kept before anything can fail. @param {File} file */
export async function keep(file) {
  const id = crypto.randomUUID();
  const take = { file: file.name, notes: [], chord_symbols: true };
  await store
    .saveRecording(id, file)
    .then(() => store.save({ id, made: Date.now(), duration: 0, remark: "", take, unheard: true }))
    .catch((error) => status.fail(error));
  await listTakes();
  return id;
}

/** @param {File} file @param {string} id */
export function transcribe(file, id = crypto.randomUUID()) {
  return status.run(`Listening to ${file.name}`, async (job) => {
    const { notes, pedal, duration, damage, tuning } = await analyse("recognize", { take: file }, job);
    const remarks = [damage, notes.length ? null : "No piano notes were heard."];
    if (Math.abs(tuning) >= OUT_OF_TUNE) {
      remarks.push(`This piano is ${Math.abs(tuning)} cents ${tuning > 0 ? "sharp" : "flat"}, which was allowed for.`);
    }
    await store.saveRecording(id, file).catch(() => remarks.push("The browser has no room to keep the sound."));
    const take = { file: file.name, notes, pedal, chord_symbols: true };
    await store.save({ id, made: Date.now(), duration, remark: remarks.filter(Boolean).join(" "), take });
    if (view.hidden) return listTakes();
    location.hash = `take/${id}`;
  });
}

export async function listTakes() {
  const takes = (await store.all()).sort((one, other) => other.made - one.made);
  find(view, ".recent").hidden = !takes.length;
  find(view, ".recent ul").replaceChildren(...takes.map(row));
}

/** @param {store.Saved} saved */
function row({ id, made, duration, take, unheard }) {
  /** @param {Event} event */
  async function hearFirst(event) {
    event.preventDefault();
    await transcribe(new File([(await store.loadRecording(id)) ?? ""], take.file), id);
  }
  async function remove() {
    if (!confirm(`Remove ${take.file} and its corrections from this browser?`)) return;
    await store.remove(id);
    await listTakes();
  }
  return make(
    "li",
    {},
    make("a", { href: `#take/${id}`, onclick: unheard ? hearFirst : null }, take.file),
    make(
      "span",
      { className: "label" },
      `${unheard ? "Not transcribed yet" : clock(duration)} · ${new Date(made).toLocaleDateString()}`,
    ),
    make("button", { onclick: remove }, "Remove"),
  );
}
