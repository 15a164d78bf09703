// Calls to the server. Whatever goes wrong is thrown as an Error whose message a user can read.

export const STOPPED = "tonesense has stopped. Start it again in its terminal, then try once more.";

/** @param {string} path @param {RequestInit} options */
async function call(path, options) {
  const response = await fetch(`api/${path}`, options).catch(stopped);
  if (!response.ok) {
    const answer = await response.json().catch(() => ({}));
    throw new Error(answer.error ?? "Something went wrong in tonesense. Its terminal says more.");
  }
  return response;
}

/** @returns {never} */
function stopped() {
  throw new Error(STOPPED);
}

/** @param {string} path @param {Take | string} content a take, or MusicXML @param {AbortSignal} signal */
export function post(path, content, signal) {
  const isText = typeof content === "string";
  const headers = { "Content-Type": isText ? "application/xml" : "application/json" };
  return call(path, { method: "POST", headers, body: isText ? content : JSON.stringify(content), signal });
}

/**
 * Uploads files, and follows the lines of progress to the result.
 * @param {string} path
 * @param {Record<string, File>} files
 * @param {import("./status.js").Job} job
 */
export async function analyse(path, files, { signal, report }) {
  const limit = (await (await call("limits", { signal })).json()).upload_bytes;
  const body = new FormData();
  for (const [field, file] of Object.entries(files)) {
    if (file.size > limit) throw new Error(`${file.name} is larger than the limit of ${limit / 1e9} GB.`);
    body.append(field, file);
  }
  const response = await call(path, { method: "POST", body, signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader() ?? stopped();
  let unfinished = "";
  for (;;) {
    const { value } = await reader.read().catch(stopped);
    const lines = (unfinished + (value ?? stopped())).split("\n");
    unfinished = lines.pop() ?? "";
    for (const answer of lines.map((line) => JSON.parse(line))) {
      if (answer.error) throw new Error(answer.error);
      if (answer.result) return answer.result;
      report(answer.progress);
    }
  }
}
