// The view of what has happened: a lane for each writer, and the copies that can be restored.
import { actions } from "./actions.js";
import { h } from "./dom.js";
import { colourOf, linkTo, nameOf } from "./names.js";
import { ask, resource } from "./server.js";
import { changed } from "./state.js";
import { ago, hash, pathOf, plain, shown } from "./text.js";

const glyphs = { commit: "◆", checkpoint: "○", read: "·", rewind: "↺", discard: "↺", restore: "↺" };
let moment = "";

function step(event) {
  const marks = [...document.querySelectorAll(".track button")].sort((a, b) => a.dataset.order - b.dataset.order);
  const at = marks.indexOf(event.currentTarget);
  const to = marks[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: marks.length - 1 }[event.key]];
  if (to) {
    to.focus();
    event.preventDefault();
  }
}

function drawMark(event, order, total) {
  const words = [new Date(event.time).toLocaleTimeString(), event.writer || "unknown", event.kind, event.path, event.detail,
    event.kind !== "checkpoint" && event.task && `(task: ${event.task})`].filter(Boolean).join(" ");
  const tell = () => {
    moment = words;
    changed();
  };
  // One mark takes the Tab key, and the arrows reach the rest. They are spaced by order, as work comes in bursts.
  return h("button", {
    key: hash(event.time + words), "data-order": order, "aria-label": plain(words), tabindex: order === total - 1 ? 0 : -1,
    style: `left: ${(100 * order) / Math.max(1, total - 1)}%`, onfocus: tell, onmouseenter: tell, onkeydown: step,
  }, glyphs[event.kind] ?? "●");
}

// withoutPrehistory leaves out the old commits that a clone came with, which would fill most of the timeline.
function withoutPrehistory(events) {
  const yesterday = Date.now() - 86400e3;
  const first = events.findIndex((event) => event.writer || event.kind !== "commit" || Date.parse(event.time) > yesterday);
  return first < 0 ? [] : events.slice(first);
}

function drawTimeline(events) {
  const lanes = Map.groupBy(events.keys(), (order) => events[order].writer);
  return h("div.card.timeline", { key: "timeline" },
    [...lanes.keys()].sort().map((writer) => h("div.lane", { key: `lane ${writer}`, ...colourOf(writer) }, nameOf(writer),
      h("div.track", null, lanes.get(writer).map((order) => drawMark(events[order], order, events.length))))),
    h("div.axis", null, ago(events[0].time), ago(events.at(-1).time)),
    h("p", { id: "moment", "aria-live": "polite" }, shown(moment || "○ prompt, ● change, ◆ commit, ↺ undo. The arrow keys step through.")));
}

function drawCopy(copy) {
  return h("article.card.copy", { key: hash(copy.path + copy.id + copy.time) },
    h("div.title", null, pathOf(copy.path), h("span.detail", null, shown(copy.reason)), copy.writer && linkTo(copy.writer), h("span.onward", null, ago(copy.time))),
    actions(copy.actions));
}

export function drawActivity(view) {
  const { value, problem } = resource("activity", view.activity, () => ask("activity", {}));
  const events = withoutPrehistory(value?.events ?? []);
  return [
    h("h1", null, "Activity"),
    problem && h("p.card.fact.problem", null, shown(problem)),
    value ? [
      events.length ? drawTimeline(events) : h("p.empty.card", null, "Nothing has happened."),
      h("section.group", { key: "copies" }, h("h2", null, "Copies that can be restored"),
        value.copies.length ? value.copies.map(drawCopy) : h("p.empty.card", null, "No recent copy differs from what is on disk.")),
    ] : !problem && h("p.empty.card", { "aria-busy": "true" }, "Loading"),
  ];
}
