// Which instrument is playing.

import { analyse } from "./api.js";
import { chooser } from "./chooser.js";
import { find, make, say } from "./dom.js";
import { Player } from "./player.js";
import { Roll } from "./roll.js";
import { Status } from "./status.js";
import { percent } from "./words.js";

const SHOWN = 5; // instruments
const LEAST_SHOWN = 0.01; // probability
const VELOCITY = 80;
const NAMES = new Map([
  ["BbClarinet", "Clarinet"],
  ["BbTrumpet", "Trumpet"],
  ["DoubleBass", "Double bass"],
  ["EbAltoSaxophone", "Saxophone"],
  ["TenorTrombone", "Trombone"],
  ["BassGuitar", "Bass guitar"],
  ["Other", "Something else"],
]);

const view = find(document, "#instrument");
const outcome = find(view, ".outcome");
const status = new Status(find(view, ".status"));
const player = new Player(find(view, ".transport"), follow);
const roll = new Roll(find(view, ".roll"), player);

/** @param {number} time */
function follow(time) {
  roll.follow(time);
}

/** @param {string} label */
const named = (label) => NAMES.get(label) ?? label;

/** @param {Identification} result */
function verdict({ instrument, sure, probabilities }) {
  if (!instrument) return "No instrument was heard";
  const [first, second] = Object.keys(probabilities).map((label) => named(label).toLowerCase());
  return sure ? named(instrument) : `Not sure: perhaps ${first} or ${second}`;
}

/** One for each stretch of an instrument. @param {Identification["segments"]} segments */
function passages(segments) {
  /** @type {Named[]} */
  const found = [];
  for (const { start, end, instrument, confidence } of segments) {
    const name = `${named(instrument)} ${percent(confidence)}`;
    const last = found.at(-1);
    if (last?.name === name) last.end = end;
    else found.push({ start, end, name });
  }
  return found;
}

/** @param {File} file @param {Identification} result */
function show(file, result) {
  const notes = result.segments.map((segment) => ({ ...segment, velocity: VELOCITY }));
  const likeliest = Object.entries(result.probabilities).filter(([, share]) => share >= LEAST_SHOWN);
  find(outcome, "h1").textContent = verdict(result);
  find(outcome, ".lead").textContent = file.name;
  say(find(outcome, ".remark"), result.damage);
  find(outcome, ".found").hidden = !result.instrument;
  find(outcome, ".likeliest").replaceChildren(
    ...likeliest
      .slice(0, SHOWN)
      .map(([label, value]) => make("li", {}, named(label), make("progress", { value }), percent(value))),
  );
  find(view, ".start").hidden = true;
  outcome.hidden = false;
  roll.labels = passages(result.segments);
  roll.show(notes, true);
  player.load(file, notes, notes.at(-1)?.end ?? 0);
}

chooser(find(view, ".chooser"), status, (file) =>
  status.run(`Listening to ${file.name}`, async (job) => show(file, await analyse("identify", { take: file }, job))),
);

roll.canvas.addEventListener("click", (event) => player.seek(roll.at(event).time));

find(view, ".again").addEventListener("click", () => {
  player.pause();
  outcome.hidden = true;
  find(view, ".start").hidden = false;
});
