// The view that the page opens on: what waits for the person, the most urgent first.
import { action, actions } from "./actions.js";
import { h } from "./dom.js";
import { linkTo, nameOf } from "./names.js";
import { lineText } from "./rows.js";
import { addressOf, changed, kept } from "./state.js";
import { count, hash, isolated, number, pathOf, shown } from "./text.js";

const countFiles = (needs) => count(needs.flatMap((need) => need.paths).length, "file");

const kinds = [
  { kind: "vanished", title: "Vanished work", isUrgent: true, sum: (all) => `${countFiles(all)} vanished` },
  { kind: "overlap", title: "Overlaps", isUrgent: true, sum: (all) => count(all.length, "overlap") },
  { kind: "conflict", title: "Conflicts", isUrgent: true, sum: (all) => count(all.length, "conflict") },
  { kind: "finished", title: "Finished, and not shipped", sum: (all) => `${number(all.length)} to ship` },
  { kind: "abandoned", title: "Abandoned", sum: (all) => `${number(all.length)} abandoned` },
];

// groupsOf sorts needs by kind, and sums each kind up in a few words.
export const groupsOf = (needs) =>
  kinds.map((group) => ({ ...group, needs: needs.filter((need) => need.kind === group.kind) }))
    .filter((group) => group.needs.length).map((group) => ({ ...group, summary: group.sum(group.needs) }));

export const drawAlert = ({ kind, summary, isUrgent }) => h("a.badge", { key: kind, href: `#needs&file=${kind}`, class: isUrgent ? "alarm" : "notice" }, summary);

// some shows the start of a long list, and a button for the rest.
function some(key, items, most, drawItem) {
  const showAll = () => {
    kept.unfolded[key] = true;
    changed();
  };
  const shownItems = kept.unfolded[key] ? items : items.slice(0, most);
  return [shownItems.map(drawItem), shownItems.length < items.length && h("button.more", { key: "all", onclick: showAll }, `Show all ${number(items.length)}`)];
}

// A session's name says little, so each version comes with its writer's task.
function drawVersion(version, mixedEnds, writers) {
  const task = writers.find(({ name }) => name === version.writer)?.task;
  const skipped = (lines, where) => lines && h("div.skipped", null, `${count(lines, "line")} ${where}`);
  return h("div.version", { key: version.committed ? "committed" : `by ${version.writer}`, class: version.committed && "base" },
    h("div.title", null, version.committed ? "Committed" : linkTo(version.writer), version.on_disk && h("span.badge", null, "on disk"),
      task && h("p.task", null, isolated("", task))),
    h("div.lines", null,
      skipped(version.before, "above"),
      version.lines?.map((parts) => h("div.text", null, lineText(parts, mixedEnds))),
      !version.lines?.length && !version.after && h("div.skipped", null, version.lines ? "No lines" : "Not shown"),
      skipped(version.after, "more")));
}

export function drawNeed(need, view) {
  const writer = !need.subject && need.kind !== "vanished" && view.writers.find(({ name }) => name === need.writers[0]);
  const isInChanges = need.subject && view.files.some((file) => file.id === need.file);
  // An overlap's lines move as others write above it, so it is known by what it holds.
  const key = hash(JSON.stringify([need.kind, need.writers, need.versions ? [need.file, need.versions[0].lines] : need.subject]));
  const listsPaths = need.paths.length && !need.versions && need.subject !== need.paths[0];
  return h("article.need.card", { key, class: need.kind },
    h("div.title", null,
      need.subject && h("h3", null, pathOf(need.subject)),
      !need.versions && (need.writers.length ? need.writers.map(linkTo) : need.kind === "vanished" && nameOf("")),
      h("span.detail", null, shown(need.detail)),
      writer && h("a.onward", { key: "onward", href: addressOf(writer.name) }, "Review its work"),
      isInChanges && h("a.onward", { key: "onward", href: `#changes&file=${encodeURIComponent(need.file)}` }, "See the file")),
    writer?.task && h("p.task", null, isolated("", writer.task)),
    listsPaths && h("div.paths", null, some(key, need.paths, 8, pathOf)),
    need.versions && h("div.versions", null, need.versions.map((version) => drawVersion(version, need.mixed_ends, view.writers))),
    need.versions ? h("div.actions", null, need.versions.slice(1).map(({ keep }) => action(keep)), need.versions.some((version) => version.before || version.after) && need.actions.map(action)) : actions(need.actions));
}

function drawWorktree({ root, branch, changes, active }) {
  return h("p.worktree", { key: root }, pathOf(root), h("span.detail", null, isolated("", branch || "detached"), `, ${count(changes, "file")} uncommitted`), active.map((name) => nameOf(name)));
}

function drawCalm({ writers, files }) {
  const working = writers.filter((writer) => writer.doing === "working").length;
  return h("div.empty.card", null,
    h("h2", null, "Nothing needs you"),
    h("p", null, `${count(working, "writer")} at work, and `, h("a", { href: "#changes" }, `${count(files.length, "file")} changed`), "."));
}

export function drawNeeds(view) {
  const groups = groupsOf(view.needs);
  return [
    h("h1", null, "Needs you"),
    groups.length === 0 && drawCalm(view),
    groups.map(({ kind, title, isUrgent, needs }) =>
      h("section.group", { key: kind, class: isUrgent && "urgent" },
        h("h2", null, title, h("span.detail", null, kind === "vanished" ? countFiles(needs) : number(needs.length))),
        some(kind, needs, 10, (need) => drawNeed(need, view)))),
    view.worktrees.length && h("section.group", { key: "worktrees" }, h("h2", null, "Work in other worktrees"), h("div.card", null, view.worktrees.map(drawWorktree))),
  ];
}
