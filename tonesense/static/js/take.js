// One take: its roll, its score, their corrections and the downloads.

import { post } from "./api.js";
import { download, find, onButtons, say } from "./dom.js";
import { Editor } from "./editor.js";
import { Player } from "./player.js";
import { Roll } from "./roll.js";
import { Sheet } from "./sheet.js";
import { Status } from "./status.js";
import * as store from "./store.js";

const PATIENCE = 150; // milliseconds, in which another correction may follow
const TOGETHER = 0.06; // seconds
const MOST_FLATS = 7;

const view = find(document, "#take");
const form = find(view, ".hints", HTMLFormElement);
const saving = new Status(find(view, ".saving"));
const engraving = new Status(find(view, ".engraving"));
const player = new Player(find(view, ".transport"), follow);
const roll = new Roll(find(view, ".roll"), player);
const editor = new Editor(roll, find(view, ".edits"), keep);
const sheet = new Sheet(find(view, ".sheet"), jumpToNote, ".note");
const otherTabs = new BroadcastChannel("takes");
/** @type {store.Saved | undefined} */
let saved;
/** @type {Note[]} */
let engravedNotes = [];

/** @param {string} id */
export async function openTake(id) {
  saved = await store.load(id);
  if (!saved || saved.unheard) return location.replace("#transcribe");
  find(view, "h1").textContent = saved.take.file;
  say(find(view, ".remark"), saved.remark);
  saving.cancel();
  sheet.show([]);
  roll.labels = [];
  roll.pedal = saved.take.pedal ?? [];
  editor.open(saved.take);
  engrave(saved.take, 0);
  player.load(await store.loadRecording(id), saved.take.notes, saved.duration);
}

/** @param {Take} take */
function keep(take) {
  if (!saved) return;
  saved = { ...saved, take };
  const { id } = saved;
  store.save(saved).then(
    () => otherTabs.postMessage(id),
    (error) => saving.fail(error),
  );
  player.notes = take.notes;
  engrave(take, PATIENCE);
}

/** @param {Take} take @param {number} delay in milliseconds */
function engrave(take, delay) {
  for (const name of /** @type {const} */ (["tempo", "time_signature", "key", "upbeat"])) {
    form[name].value = take[name] ?? "";
  }
  form.chord_symbols.checked = take.chord_symbols;
  engraving.run("Writing the score", async ({ signal }) => {
    await new Promise((resolve) => setTimeout(resolve, delay));
    const { musicxml, harmony, counted } = await (await post("score", take, signal)).json();
    roll.labels = harmony;
    roll.draw();
    showGuesses(take, counted ?? {});
    sheet.show(await (await post("pages", musicxml, signal)).json());
    engravedNotes = take.notes;
  });
}

/** @param {Take} take @param {{tempo?: number, time_signature?: string, sharps?: number, upbeat?: number}} counted */
function showGuesses(take, { tempo, time_signature, sharps = 0, upbeat }) {
  form.tempo.placeholder = `Auto ${tempo ?? ""}`;
  form.upbeat.placeholder = `Auto ${upbeat ?? ""}`;
  form.time_signature.options[0].text = take.time_signature ? "Auto" : `Auto ${time_signature ?? ""}`;
  form.key.options[0].text = take.key ? "Auto" : `Auto: ${form.key.options[1 + MOST_FLATS + sharps].text}`;
}

/** @param {number} time */
function follow(time) {
  roll.follow(time);
  const ids = [];
  const last = engravedNotes.findLastIndex(({ start }) => start <= time);
  for (let number = last; number >= 0 && engravedNotes[number].start > engravedNotes[last].start - TOGETHER; number--) {
    ids.push(`n${number}`);
  }
  sheet.light(ids);
}

/** @param {string} id */
function jumpToNote(id) {
  const note = engravedNotes[Number.parseInt(id.slice(1), 10)];
  if (!note) return;
  player.seek(note.start);
  editor.choose(editor.take.notes.includes(note) ? note : null);
}

/** @param {string} ending @param {Take} take @param {AbortSignal} signal */
async function file(ending, take, signal) {
  if (ending === "mid" || ending === "csv")
    return (await post(ending === "mid" ? "midi" : ending, take, signal)).blob();
  const { musicxml } = await (await post("score", take, signal)).json();
  return ending === "pdf" ? (await post("pdf", musicxml, signal)).blob() : new Blob([musicxml]);
}

onButtons(find(view, ".downloads"), (ending) => {
  const { take } = editor;
  saving.run("Making the file", async ({ signal }) => download(await file(ending, take, signal), take.file, ending));
});

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("change", () => {
  if (!form.reportValidity()) return;
  editor.change({
    tempo: form.tempo.value ? form.tempo.valueAsNumber : undefined,
    time_signature: form.time_signature.value || undefined,
    key: form.key.value || undefined,
    upbeat: form.upbeat.value ? form.upbeat.valueAsNumber : undefined,
    chord_symbols: form.chord_symbols.checked,
  });
});

// Or a correction here would undo one that was made there.
otherTabs.onmessage = ({ data: id }) => !view.hidden && id === saved?.id && openTake(id);
