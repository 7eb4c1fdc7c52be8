// The list of writers, each session with its subagents under it.
import { h } from "./dom.js";
import { badge, nameOf } from "./names.js";
import { addressOf, state } from "./state.js";
import { count, isolated, number, plain } from "./text.js";

function drawWriter(writer, parent, chosen) {
  const maybe = state.view.files.filter((file) => file.maybe?.includes(writer.name) && !file.writers.includes(writer.name)).length;
  const { name, doing, work, task, files } = writer;
  const branch = writer.branch !== parent?.branch && writer.branch;
  return h("a.entry", { key: name, href: addressOf(name), class: parent && "nested", "aria-current": name === chosen ? "page" : null },
    h("span.line", null, nameOf(name, parent ? name.slice(parent.name.length) : name), h("span.doing", { class: doing }, doing)),
    task && h("span.task", { title: plain(task) }, isolated("", task)),
    (files || maybe || work || branch) && h("span.line.detail", null,
      files && h("span.files", null, count(files, "file")), maybe && h("span", null, `maybe ${files ? `${number(maybe)} more` : count(maybe, "file")}`),
      branch && isolated(".branch", branch), work !== "uncommitted" && badge(work)));
}

export function drawWriters(writers, chosen) {
  const names = new Set(writers.map((writer) => writer.name));
  const sessions = writers.filter((writer) => !names.has(writer.parent));
  const tally = ["working", "waiting", "finished"].map((doing) => [writers.filter((writer) => writer.doing === doing).length, doing]);
  return h("aside", { "aria-label": "Writers", key: "writers" },
    h("h2", null, "Writers", h("span.detail", null, tally.filter(([amount]) => amount).map((pair) => pair.join(" ")).join(", "))),
    sessions.map((session) => [
      drawWriter(session, null, chosen),
      writers.filter((writer) => writer.parent === session.name).map((writer) => drawWriter(writer, session, chosen)),
    ]),
    writers.length === 0 && h("p.detail", null, "No named writer is at work."));
}
