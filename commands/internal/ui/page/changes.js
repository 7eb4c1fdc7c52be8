// The view of everybody's uncommitted changes.
import { h } from "./dom.js";
import { drawFiles } from "./files.js";
import { badge, nameOf } from "./names.js";
import { isolated } from "./text.js";

function describe(file) {
  return [
    file.contested && file.state !== "conflicted" && badge("overlap", "alarm"),
    file.staged && badge("staged"),
    file.branch && h("span.badge.committed", null, file.safe ? "on " : "partly on ", isolated("", file.branch)),
    file.maybe ? h("span.badge.likely", null, isolated("", `person or ${file.maybe.join(", ")}`)) : file.likely && badge("likely"),
    (file.writers.length ? file.writers : [""]).map((name) => nameOf(name)),
  ];
}

export function drawChanges({ files }) {
  return [
    h("h1", null, "All changes"),
    files.length ? drawFiles(files, {}, describe) : h("p.empty.card", null, "Nothing is uncommitted."),
  ];
}
