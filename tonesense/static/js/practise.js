// A take against its score.

import { analyse, post } from "./api.js";
import { chooser } from "./chooser.js";
import { download, find, make, onButtons, say } from "./dom.js";
import { Player } from "./player.js";
import { Sheet } from "./sheet.js";
import { Status } from "./status.js";
import { clock, count } from "./words.js";

const AROUND = 1.5; // seconds that are played before and after a mistake

const view = find(document, "#practise");
const outcome = find(view, ".outcome");
const status = new Status(find(view, ".status"));
const player = new Player(find(view, ".transport"), () => {});
const sheet = new Sheet(find(view, ".sheet"), (id) => hearMistake(Number(id.split("-")[1])), "[id^=mistake-]");
/** @type {{score?: File, take?: File}} */
const files = {};
const choosers = {
  score: chooser(find(view, ".chooser.score"), status, (file) => choose("score", file)),
  take: chooser(find(view, ".chooser.take"), status, (file) => choose("take", file)),
};
/** @type {Comparison} */
let result;

/** @param {"score" | "take"} which @param {File} file */
function choose(which, file) {
  files[which] = file;
  choosers[which].hold(file);
  const { score, take } = files;
  if (!score || !take) return;
  status.run(`Comparing ${take.name} with the score`, async (job) => {
    result = await analyse("compare", { take, score }, job);
    show(take);
    sheet.show(await (await post("pages", result.musicxml, job.signal)).json());
  });
}

/** @param {[number, number]} bars */
const span = ([first, last]) => (first === last ? `Bar ${first}` : `Bars ${first} to ${last}`);

/** @param {Mistake | Hesitation} event */
function describe(event) {
  if ("seconds" in event) return event.kind === "restart" ? "went back" : `paused ${event.seconds.toFixed(1)} s`;
  return result.descriptions[result.mistakes.indexOf(event)];
}

/** @param {File} take */
function show(take) {
  const { bars, correct, mistakes, hesitations, passages, notes } = result;
  const events = [...mistakes, ...hesitations].sort((one, other) => one.time - other.time);
  /** @param {string} words @param {string} className @param {() => unknown} onclick */
  const item = (words, className, onclick) => make("li", {}, make("button", { className, onclick }, words));

  find(outcome, "h1").textContent = mistakes.length ? count(mistakes.length, "mistake") : "No mistakes found";
  find(outcome, ".lead").textContent = `${take.name} · ${span(bars)} · ${count(correct, "note")} right`;
  const unplaced = result.unplaced.map(({ start, end }) => `${clock(start)} to ${clock(end)}`).join(", ");
  const remarks = [result.damage, unplaced && `Not found in the score, and so not judged: ${unplaced}.`];
  say(find(outcome, ".remark"), remarks.filter(Boolean).join(" "));
  find(outcome, "aside").hidden = !events.length;
  find(outcome, ".passages").replaceChildren(
    ...passages.map((passage) => {
      const own = events.filter(({ bar }) => bar >= passage.bars[0] && bar <= passage.bars[1]);
      const trouble = passage.mistakes ? count(passage.mistakes, "mistake") : count(passage.hesitations, "hesitation");
      return item(`${span(passage.bars)}: ${trouble}`, "", () => hear(own[0], own[own.length - 1].time));
    }),
  );
  find(outcome, ".mistakes").replaceChildren(
    ...events.map((event) => item(`Bar ${event.bar}: ${describe(event)}`, event.kind, () => hear(event, event.time))),
  );
  sheet.show([]);
  player.load(
    take,
    notes,
    notes.reduce((last, { end }) => Math.max(last, end), 0),
  );
  find(view, ".start").hidden = true;
  outcome.hidden = false;
}

/** @param {number} number */
function hearMistake(number) {
  hear(result.mistakes[number], result.mistakes[number].time);
}

/** @param {Mistake | Hesitation} event @param {number} until */
function hear(event, until) {
  // A note that went wrong twice has the id of the first time.
  const isSame = (/** @type {Mistake} */ other) =>
    "expected" in event && other.bar === event.bar && other.expected === event.expected;
  const own = result.mistakes.indexOf(/** @type {Mistake} */ (event));
  const number = sheet.has(`mistake-${own}`) ? own : result.mistakes.findIndex(isSame);
  sheet.light([`mistake-${number}`]);
  player.seek(event.time - AROUND);
  player.play(until + AROUND);
}

find(view, ".again").addEventListener("click", () => {
  status.cancel();
  player.pause();
  files.take = undefined;
  choosers.take.hold(null);
  outcome.hidden = true;
  find(view, ".start").hidden = false;
});

onButtons(find(view, ".downloads"), (ending) =>
  status.run("Making the file", async ({ signal }) => {
    const { musicxml, file } = result;
    download(
      ending === "pdf" ? await (await post("pdf", musicxml, signal)).blob() : new Blob([musicxml]),
      file,
      ending,
    );
  }),
);
