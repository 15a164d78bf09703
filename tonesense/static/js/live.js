// The keys and the chord, while someone plays.

import { STOPPED } from "./api.js";
import { recordButton } from "./chooser.js";
import { find, make } from "./dom.js";
import { Status } from "./status.js";
import { keep, transcribe } from "./transcribe.js";
import { HIGHEST_KEY, isBlack, LOWEST_KEY, noteName } from "./words.js";

const view = find(document, "#live");
const status = new Status(find(view, ".status"));
const open = find(view, ".open");
const keyboard = find(view, ".keyboard");
for (let key = LOWEST_KEY; key <= HIGHEST_KEY; key++) {
  keyboard.append(make("div", { className: isBlack(key) ? "black" : "white" }));
}
const recorder = recordButton(find(view, ".listen", HTMLButtonElement), status, send, finish);
/** @type {WebSocket?} */
let socket = null;

/** @param {Float32Array<ArrayBuffer>} samples @param {number} rate */
function send(samples, rate) {
  socket ??= connect(rate);
  if (socket.readyState === WebSocket.OPEN) socket.send(samples);
}

/** @param {number} rate */
function connect(rate) {
  open.hidden = true;
  const fresh = new WebSocket(`ws://${location.host}/api/listen?rate=${rate}`);
  /** @param {string} cause */
  const fail = (cause) => {
    recorder.stop();
    status.fail(cause);
  };
  fresh.onclose = () => fail(STOPPED);
  fresh.onmessage = ({ data }) => {
    const { keys, chord, error } = JSON.parse(data);
    if (error) fail(error);
    else light(keys, chord);
  };
  return fresh;
}

/** @param {number[]} keys @param {string?} chord */
function light(keys, chord) {
  for (const [number, element] of [...keyboard.children].entries()) {
    element.classList.toggle("down", keys.includes(LOWEST_KEY + number));
  }
  find(view, ".chord").textContent = chord;
  find(view, ".names").textContent = keys.map(noteName).join(" ");
}

/** @param {File} take */
function finish(take) {
  if (socket) Object.assign(socket, { onclose: null, onmessage: null }).close();
  socket = null;
  light([], null);
  open.hidden = false;
  const kept = keep(take);
  open.onclick = async () => {
    location.hash = "transcribe";
    await transcribe(take, await kept);
  };
}
