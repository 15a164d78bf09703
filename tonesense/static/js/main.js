// Shows the view that the address names.

import "./instrument.js";
import "./live.js";
import "./practise.js";
import { openTake } from "./take.js";
import { listTakes } from "./transcribe.js";

function route() {
  const [wanted, id] = location.hash.slice(1).split("/");
  const views = [...document.querySelectorAll("section")];
  const shown = views.find((view) => view.id === wanted) ?? views[0];
  for (const view of views) view.hidden = view !== shown;
  const tab = shown.id === "take" ? "transcribe" : shown.id;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${tab}` ? "page" : null;
  }
  if (shown.id === "take") openTake(id ?? "");
  if (shown.id === "transcribe") listTakes();
}

addEventListener("hashchange", route);
route();

// A file that is dropped beside its place must not replace the page.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => event.preventDefault());
