// The view of one writer's whole work, as cotenant diff --all prints it.
import { actions } from "./actions.js";
import { h } from "./dom.js";
import { drawFiles } from "./files.js";
import { badge, linkTo, nameOf } from "./names.js";
import { drawAlert, drawNeed, groupsOf } from "./needs.js";
import { ask, resource } from "./server.js";
import { addressOf } from "./state.js";
import { ago, count, isolated, shown } from "./text.js";

function drawStack(stack, own) {
  const step = ({ name, writer, ahead, behind, pushed, merged, parked }) =>
    h("li", { key: name, class: name === own && "own" },
      isolated(".path", name), name !== own && (parked ? badge("parked") : linkTo(writer)),
      h("span.detail", null, count(ahead, "commit"), behind && `, ${behind} behind`),
      ahead && (merged ? badge("merged") : pushed && badge("pushed")));
  return h("div.part", { key: "stack" }, h("h2", null, stack.length > 1 ? "Stack" : "Branch"),
    h("ol.stack", null, h("li", null, isolated(".path", stack[0].base)), stack.map(step)));
}

function drawCommits(commits) {
  return h("div.part", { key: "commits" }, h("h2", null, "Commits"),
    h("ol.commits", null, commits.map(({ id, subject, time }) => h("li", { key: id }, h("code", null, id), isolated("", subject), ago(time)))));
}

function drawLikely(name, isShown) {
  const onchange = () => location.replace(addressOf(name, !isShown));
  return h("label.choice", null, h("input", { key: "likely", type: "checkbox", checked: isShown, onchange }),
    "Show the changes that are only", badge("likely"), "its own. A plain commit leaves them out.");
}

export function drawWork(view, { writer: name, likely }) {
  const writer = view.writers.find((one) => one.name === name);
  if (!writer) {
    return [h("h1", null, nameOf(name)), h("p.empty.card", null, "This writer has no work here now.")];
  }
  const query = { writer: name, likely: likely ? 1 : 0 };
  const { value: work, problem } = resource(JSON.stringify(query), writer.version, () => ask("work", query));
  const relatives = view.writers.filter((other) => other.parent === name);
  const needs = view.needs.filter((need) => need.writers.includes(name));
  const parked = needs.filter((need) => need.kind === "abandoned" && need.subject);
  return [
    h("div.lead", { key: "lead" }, h("h1", null, nameOf(name)), badge(writer.doing), badge(writer.work), writer.seen && h("span.detail", null, "seen ", ago(writer.seen)),
      groupsOf(needs).filter((group) => group.isUrgent).map(drawAlert)),
    writer.task && h("p.task", { key: "task" }, isolated("", writer.task)),
    h("div.card.summary", { key: "summary", "aria-busy": String(!work && !problem) },
      (writer.parent || relatives.length) && h("div.part", { key: "family" }, h("h2", null, writer.parent ? "Subagent of" : "Subagents"),
        h("div.names", null, writer.parent ? linkTo(writer.parent) : relatives.map((other) => linkTo(other.name)))),
      work?.stack.length && drawStack(work.stack, writer.branch),
      work?.commits.length && drawCommits(work.commits),
      actions([...(writer.actions ?? []), work?.files.length && work.print].filter(Boolean))),
    parked.map((need) => drawNeed(need, view)),
    problem && h("p.card.fact.problem", null, shown(problem)),
    work?.notes.map((note) => h("p.note", null, shown(note))),
    work?.has_likely && drawLikely(name, likely),
    !work ? !problem && h("p.empty.card", null, "Loading")
      : work.files.length ? drawFiles(work.files, query, (file) => file.stages.map((stage) => badge(stage)))
        : h("p.empty.card", null, writer.work === "parked" ? "Its work is parked, and not on disk." : "It has nothing that waits to be merged."),
  ];
}
