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
chooser(find(view, ".chooser"), status, transcribe);

/** @param {File} file */
export function transcribe(file) {
  location.hash = "transcribe";
  return status.run(`Listening to ${file.name}`, async (job) => {
    const { notes, pedal, duration, damage, tuning } = await analyse("recognize", { take: file }, job);
    const remarks = [damage, notes.length ? null : "No piano notes were heard."];
    if (Math.abs(tuning) >= OUT_OF_TUNE) {
      remarks.push(`This piano is ${Math.abs(tuning)} cents ${tuning > 0 ? "sharp" : "flat"}, which was allowed for.`);
    }
    const id = crypto.randomUUID();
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
function row({ id, made, duration, take }) {
  async function remove() {
    if (!confirm(`Remove ${take.file} and its corrections from this browser?`)) return;
    await store.remove(id);
    await listTakes();
  }
  return make(
    "li",
    {},
    make("a", { href: `#take/${id}` }, take.file),
    make("span", { className: "label" }, `${clock(duration)} · ${new Date(made).toLocaleDateString()}`),
    make("button", { onclick: remove }, "Remove"),
  );
}
