// A list of files, each of which opens to its diff. A diff is loaded once it is open and near the window.
import { diffOf, drawDiff, isCurrent } from "./diff.js";
import { h } from "./dom.js";
import { isAwaited } from "./place.js";
import { changed, kept, route } from "./state.js";
import { count, number, pathOf, shown } from "./text.js";

const fewFiles = 30; // in a longer list, files begin closed
const near = new Set(); // the keys of files
const watched = new Set();

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    near[isIntersecting ? "add" : "delete"](target.dataset.key);
  }
  entries.some((entry) => entry.isIntersecting) && changed();
}, { rootMargin: "800px 0px" });

// watchFiles follows the open files that the page now has.
export function watchFiles() {
  const open = new Set(document.querySelectorAll(".file.open"));
  for (const card of watched) {
    if (!open.has(card)) {
      observer.unobserve(card);
      watched.delete(card);
      near.delete(card.dataset.key);
    }
  }
  for (const card of open) {
    observer.observe(card);
    watched.add(card);
  }
}

export const openKey = (id) => `${route().scope} ${id}`;

function toggle(file, card) {
  const isOpen = (kept.open[openKey(file.id)] = !kept.open[openKey(file.id)]);
  const above = card.getBoundingClientRect().top - document.querySelector("header").offsetHeight;
  if (!isOpen && above < 0) { // its heading was stuck to the top, and should stay there
    scrollBy(0, above);
  }
  changed();
}

function drawFile(file, query, describe) {
  const isOpen = kept.open[openKey(file.id)];
  const name = JSON.stringify([query, file.id]);
  const isWanted = isOpen && (near.has(file.id) || isAwaited(file.id));
  const entry = diffOf(name, { ...query, file: file.id }, file.version, isWanted);
  const { added, deleted } = file.rows === undefined ? (isOpen && entry.value) || {} : file;
  const onclick = (event) => toggle(file, event.currentTarget.parentElement);
  return h("section.file.card", { key: file.id, class: isOpen && "open", "data-diff": name, "aria-busy": String(Boolean(isWanted) && !isCurrent(name, entry, file.version)) },
    h("button.heading", { key: "heading", "aria-expanded": String(Boolean(isOpen)), onclick },
      pathOf(file.path),
      h("span.state", null, file.from ? ["renamed from ", pathOf(file.from)] : file.state),
      h("span.about", null, describe(file)),
      h("span.counts", null, added && h("span.plus", null, `+${number(added)}`), deleted && h("span.minus", null, `−${number(deleted)}`))),
    isOpen && entry.problem && h("p.fact.problem", null, shown(entry.problem)),
    isOpen && (entry.value ? drawDiff(name, entry.value) : !entry.problem && h("p.fact.loading", { style: `min-height: ${20 * Math.min(file.rows ?? 8, 2000)}px` }, "Loading")));
}

// drawFiles takes what the server needs to know besides the file, and a function that says more of each.
export function drawFiles(files, query, describe) {
  for (const file of files) {
    if (files.length <= fewFiles) {
      kept.open[openKey(file.id)] ??= true;
    }
  }
  const words = kept.filter.toLowerCase().split(" ");
  const textOf = ({ path, writers, maybe = [] }) => `${path} ${writers ? writers.join(" ") || "unknown" : ""} ${maybe.join(" ")}`.toLowerCase();
  const matching = files.filter((file) => words.every((word) => textOf(file).includes(word)));
  const setAll = (isOpen) => () => {
    matching.forEach((file) => (kept.open[openKey(file.id)] = isOpen));
    changed();
  };
  const oninput = (event) => {
    kept.filter = event.currentTarget.value;
    changed();
  };
  return [
    h("div.toolbar", { key: "toolbar" },
      h("h2", { id: "file-count" }, matching.length < files.length && `${number(matching.length)} of `, count(files.length, "file")),
      h("input", { key: "filter", id: "filter", type: "search", placeholder: "Filter", "aria-label": "Filter the files", value: kept.filter, oninput }),
      h("button", { key: "open", onclick: setAll(true) }, "Open all"),
      h("button", { key: "close", onclick: setAll(false) }, "Close all")),
    h("div.files", null, matching.map((file) => drawFile(file, query, describe))),
  ];
}
