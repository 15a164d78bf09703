// Keys, times and counts as a musician reads them.

export const LOWEST_KEY = 21;
export const HIGHEST_KEY = 108;
export const OCTAVE = 12;
const LETTERS = ["C", "C♯", "D", "E♭", "E", "F", "F♯", "G", "A♭", "A", "B♭", "B"];

/** @param {number} key */
export const noteName = (key) => `${LETTERS[key % OCTAVE]}${Math.floor(key / OCTAVE) - 1}`;

/** @param {number} key */
export const isBlack = (key) => LETTERS[key % OCTAVE].length > 1;

/** @param {number} seconds */
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @param {number} value @param {number} least @param {number} most */
export const within = (value, least, most) => Math.max(least, Math.min(most, value));
