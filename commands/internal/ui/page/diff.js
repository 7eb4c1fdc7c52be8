// One file's diff: which of its pages are wanted, loading those, and the ways to the rest.
import { h } from "./dom.js";
import { returnTo } from "./place.js";
import { drawRows } from "./rows.js";
import { ask, peek, resource } from "./server.js";
import { changed, kept } from "./state.js";
import { count, shown } from "./text.js";

const atOnce = 4; // pages, of up to 500 rows each
const mostPages = 40; // past these, the pages that were asked for first make room

const range = (first, length) => Array.from({ length }, (_, i) => first + i);
const pagesOf = (name) => kept.pages[name] ?? range(0, atOnce);

function want(name, more) {
  kept.pages[name] = [...new Set([...pagesOf(name).filter((page) => !more.includes(page)), ...more])].slice(-mostPages);
  changed();
}

async function load(query, numbers, known) {
  const pages = new Map();
  let diff = known ?? (await ask("diff", { ...query, page: 0 }));
  if (!known) {
    pages.set(0, diff.rows);
  }
  for (const page of numbers.filter((page) => page < diff.starts.length && !pages.has(page))) {
    const answer = known?.pages.has(page) ? { ...known, rows: known.pages.get(page) } : await ask("diff", { ...query, page });
    if (answer.digest !== diff.digest) { // the file changed between two pages
      return load(query, numbers, null);
    }
    pages.set(page, answer.rows);
  }
  return { ...diff, pages };
}

// diffOf returns what is loaded of a file. With isWanted it also brings that up to date.
export function diffOf(name, query, version, isWanted) {
  if (!isWanted) {
    return peek(name);
  }
  const numbers = pagesOf(name);
  return resource(name, `${version} ${numbers}`, async () => {
    const known = peek(name).value;
    return { ...(await load(query, numbers, known?.version === version ? known : null)), version };
  });
}

function drawGap(name, diff, first, end) {
  const step = Math.min(atOnce, end - first);
  const goTo = (event) => {
    event.preventDefault();
    const line = Number(event.currentTarget.elements.line.value);
    want(name, [Math.max(0, diff.starts.findLastIndex((start) => start <= line))]);
    sought = { name, line };
  };
  const isLast = end === diff.starts.length;
  const isWanted = pagesOf(name).includes(first);
  return h("div.gap", { key: `gap ${end}` },
    h("span", null, isLast ? `${count(diff.total, "row")} in all` : "Rows are left out here"),
    h("button", { key: "more", onclick: () => want(name, range(first, step)) }, isWanted ? "Loading" : "Show more"),
    end - first > step && h("button", { key: "end", onclick: () => want(name, [end - 1]) }, isLast ? "Show the end" : "Show the rows just above"),
    end - first > step && h("form", { onsubmit: goTo }, h("input", { key: "line", name: "line", type: "number", min: 1, required: true, placeholder: "Go to line", "aria-label": "Go to line" })));
}

let sought = null; // a line whose page is being loaded

// showSoughtLine scrolls to the line that the reader asked for, or to the first one after it that the diff has.
export function showSoughtLine() {
  const card = sought && document.querySelector(`[data-diff="${CSS.escape(sought.name)}"]:not([aria-busy=true])`);
  if (card) {
    const numbers = [...card.querySelectorAll(".number + .number[data-line]")];
    returnTo(null);
    (numbers.find((cell) => Number(cell.dataset.line) >= sought.line) ?? numbers.at(-1))?.scrollIntoView({ block: "center" });
    sought = null;
  }
}

export const isCurrent = (name, entry, version) => entry.version === `${version} ${pagesOf(name)}`;

const drawings = new WeakMap(); // by diff, as most updates leave it alone

export function drawDiff(name, diff) {
  const inputs = `${Object.keys(kept.unfolded).length} ${pagesOf(name)}`;
  if (drawings.get(diff)?.inputs !== inputs) {
    drawings.set(diff, { inputs, drawing: drawAfresh(name, diff) });
  }
  return drawings.get(diff).drawing;
}

function drawAfresh(name, diff) {
  const numbers = [...diff.pages.keys()].sort((a, b) => a - b);
  const pages = numbers.map((page) => diff.pages.get(page));
  const rows = drawRows(pages, diff.mixed_ends).map((some, i) => {
    const next = numbers[i + 1] ?? diff.starts.length;
    return [some, numbers[i] + 1 < next && drawGap(name, diff, numbers[i] + 1, next)];
  });
  const all = pages.flat();
  const digits = String(all.reduce((most, row) => Math.max(most, row.old ?? 0, row.new ?? 0), 100)).length;
  const labels = (all.some((row) => row.by) && "owners") || (all.some((row) => row.stage) && "stages");
  return h("div.diff", null,
    diff.facts.map((fact) => h("p.fact", null, shown(fact))),
    diff.pictures && h("div.pictures", null, diff.pictures.map(({ label, source }) =>
      h("figure", null, h("img", { src: source, alt: label }), h("figcaption", null, label)))),
    h("div.rows", { class: labels, style: `--digits: ${digits}` }, rows));
}
