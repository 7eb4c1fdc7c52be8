// Draws the rows of a diff.
import { h } from "./dom.js";
import { colourOf } from "./names.js";
import { changed, kept } from "./state.js";
import { count, hash, isolated, number, plain, shown } from "./text.js";

const kinds = { "+": "added", "-": "deleted", " ": "context", "@": "hunk", "\\": "remark" };

// lineText marks every second part, and folds the long stretches between marks. mixedEnds shows the CR of a CRLF.
export function lineText(parts, mixedEnds) {
  const [margin, longest] = [80, 2000];
  const last = parts.length - 1;
  const texts = mixedEnds ? parts : parts.with(last, parts[last].replace(/\r$/, ""));
  return texts.map((text, i) => {
    const isMark = i % 2 === 1;
    const head = isMark || last === 0 ? longest / 2 : margin;
    const key = text.length > 5 * head && hash(text);
    let content;
    if (key && !kept.unfolded[key]) {
      const unfold = () => {
        kept.unfolded[key] = true;
        changed();
      };
      const [start, end] = [text.slice(0, head).replace(/\p{Cs}$/u, ""), text.slice(-margin).replace(/^\p{Cs}/u, "")];
      content = [shown(start), h("button.fold", { onclick: unfold }, count(text.length - start.length - end.length, "more character")), shown(end)];
    } else {
      content = shown(text);
    }
    return isMark ? h("mark", null, content) : content;
  });
}

// keysOf names rows by their text, so that each keeps its node when lines come and go above it.
// A text that repeats is counted from the last one that does not.
function keysOf(rows) {
  const texts = rows.map((row) => hash(row.kind === "@" ? "@" : row.kind + row.parts.join("")));
  const totals = Map.groupBy(texts, (text) => text);
  let [landmark, seen] = ["", new Map()];
  return texts.map((text) => {
    if (totals.get(text).length === 1) {
      [landmark, seen] = [text, new Map()];
      return text;
    }
    seen.set(text, (seen.get(text) ?? 0) + 1);
    return `${landmark} ${text} ${seen.get(text)}`;
  });
}

function ownerLabel({ writers, maybe, likely, branch }) {
  const names = maybe?.length ? [...writers, `person or ${maybe.join(", ")}`] : writers;
  return [names.join(", ") || "unknown", likely && !maybe?.length && "likely", branch && `on ${branch}`].filter(Boolean).join(" · ");
}

const labelOf = (row) => row?.stage ?? (row?.by ? ownerLabel(row.by) : "");

function drawRow(row, above, key, mixedEnds) {
  const kind = kinds[row.kind];
  if (kind === "hunk" || kind === "remark") {
    return h("div.row", { key, class: kind }, h("span.text", null, shown(row.parts.join("").trim())));
  }
  const label = labelOf(row);
  const colour = row.by ? colourOf(row.by.writers.length === 1 ? row.by.writers[0] : "") : {};
  const startsMove = row.moved && above?.moved !== row.moved - 1;
  return h("div.row", { key, style: colour.style, class: [kind, row.stage, colour.class, row.moved && "moved", row.continued && "continued"].filter(Boolean).join(" ") },
    // A run of lines with one label shows it once.
    h("span.by", { title: label ? plain(label) : null, class: label === labelOf(above) && "repeated" }, label && isolated("", label)),
    h("span.number", { "data-line": row.continued ? null : row.old }),
    h("span.number", { "data-line": row.continued ? null : row.new }),
    h("span.sign", null, !row.continued && { added: "+", deleted: "−" }[kind]),
    h("span.text", { "data-moved": startsMove ? `moved ${kind === "added" ? "from" : "to"} line ${number(row.moved)}` : null }, lineText(row.parts, mixedEnds)));
}

// drawRows returns the rows of each of some pages.
export function drawRows(pages, mixedEnds) {
  const keys = keysOf(pages.flat()).values();
  return pages.map((rows) => rows.map((row, i) => drawRow(row, rows[i - 1], keys.next().value, mixedEnds)));
}
