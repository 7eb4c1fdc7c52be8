"use strict";
// Everything from the tree reaches the page as a text node, never as markup.

const token = new URLSearchParams(location.search).get("token");
const opened = new Map(); // the files that were opened or closed by hand
const drawn = new Map(); // what each part of the page was last drawn from
const hues = new Map();
const palette = [255, 330, 75, 195, 295, 50, 225, 110, 355, 165]; // red and green come last, as diffs use them

function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const span = (className, ...children) => el("span", { className }, ...children);
// spaced keeps neighbours apart in copied text and for a screen reader, where the layout's gaps do not count.
const spaced = (...children) => children.flat().filter(Boolean).flatMap((child) => [child, " "]);
const row = (...children) => el("div", { className: "row" }, spaced(...children));
const card = (...children) => el("div", { className: "card" }, ...children);
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// keyed marks a node that keeps the focus when it is drawn again.
function keyed(node, key) {
  node.dataset.key = key;
  return node;
}

function ownedBy(node, writer) {
  if (writer && !hues.has(writer)) {
    hues.set(writer, palette[hues.size % palette.length]);
  }
  node.classList.add(writer ? "owned" : "nobody");
  node.style.setProperty("--hue", hues.get(writer) ?? 0);
  return node;
}

const nameOf = (writer) => ownedBy(span("name", writer || "unknown"), writer);

function ago(time) {
  const seconds = Math.max(0, (Date.now() - Date.parse(time)) / 1000);
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([least]) => seconds >= least) ?? [1, "s"];
  return `${Math.floor(seconds / size)}${unit} ago`;
}

const when = (time) => time && el("time", { dateTime: time, title: new Date(time).toLocaleString() }, ago(time));

function command(text) {
  const code = el("code", {}, text);
  const button = el("button", { ariaLabel: `Copy ${text}` }, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(code); // so that it can be copied by hand where the clipboard is refused
    button.textContent = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Selected");
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  return span("command", code, keyed(button, text));
}

function drawAlerts({ vanished, resolving, worktrees }) {
  const rows = worktrees.map((tree) =>
    row("Worktree", span("path", tree.root), span("faint", `${tree.branch || "detached"}, ${count(tree.changes, "file")} uncommitted`), tree.active.map(nameOf)));
  if (resolving) {
    rows.unshift(row(span("alarm", "Conflict"), nameOf(resolving.writer), `is settling one on ${resolving.branch} in`, span("path", resolving.dir)));
  }
  if (vanished.length) {
    const files = vanished.slice(0, 8).flatMap((loss) => [span("path", loss.path), ...(loss.writers.length ? loss.writers : [""]).map(nameOf)]);
    rows.unshift(row(span("alarm", `Work vanished from ${count(vanished.length, "file")}`), files, span("end", command("cotenant backup restore --vanished"))));
  }
  return rows.length ? [card(rows)] : [];
}

function drawWriters({ writers, active, files }) {
  return [card(writers.length ? writers.map((writer) => {
    const now = active.find((other) => other.name === writer.name);
    return row(
      nameOf(writer.name),
      writer.branch && el("code", {}, `on ${writer.branch}`),
      span("faint", count(files.filter((names) => names.includes(writer.name)).length, "file")),
      span("faint end", !now ? "ended" : now.in_turn ? `working, turn ${now.turn}` : "idle"), now && when(now.seen),
      writer.task && span("wide", writer.task),
      !now && writer.resume && span("wide", command(writer.resume)));
  }) : row(span("faint", "No named writer is at work.")))];
}

function drawDiff(diff) {
  let last = 0;
  const rows = diff.rows.map((line) => {
    const changed = line.change !== "clean";
    const sign = { added: "+", deleted: "−", modified: "~" }[line.change];
    const tr = el("tr", { className: changed ? `changed ${line.change}` : "" },
      el("td", { className: "name" }, changed && (line.writers.join(", ") || "unknown")),
      el("td", { className: "number" }, line.change !== "deleted" && line.line && String(line.line)),
      el("td", {}, sign), el("td", {}, line.text));
    if (line.change !== "deleted" && line.line) {
      tr.classList.toggle("skip", last > 0 && line.line > last + 1);
      last = line.line;
    }
    return ownedBy(tr, changed && line.writers.length === 1 ? line.writers[0] : "");
  });
  return [el("table", {}, rows), diff.omitted && row(span("faint", `and ${count(diff.omitted, "more line")}`))];
}

function drawChanges({ files, diffs, omitted }) {
  const cards = files.map((file) => {
    const diff = Object.hasOwn(diffs, file.path) && diffs[file.path];
    const notes = [file.state, file.from && `from ${file.from}`, file.staged && "staged", file.confidence === "likely" && "likely",
      file.branch && `${file.safe ? "" : "partly "}on ${file.branch}`];
    const summary = el("summary", {},
      spaced(span("path", file.path), (file.writers.length ? file.writers : [""]).map(nameOf), span("faint", notes.filter(Boolean).join(", "))));
    const details = el("details", { className: "card", open: opened.get(file.path) ?? Boolean(diff) },
      keyed(summary, file.path), diff ? drawDiff(diff) : row(span("faint", "Loading")));
    summary.onclick = () => opened.set(file.path, !details.open);
    return details;
  });
  return cards.length ? [...cards, omitted && el("p", { className: "faint" }, `and ${count(omitted, "more file")}`)] : [card(row(span("faint", "Nothing is uncommitted.")))];
}

function drawCollisions(collisions) {
  const side = ({ writer, time, patch }) => el("div", {}, row(nameOf(writer), when(time)),
    patch.map((line) => el("pre", { className: { "+": "plus", "-": "minus", "@": "faint" }[line[0]] ?? "" }, line)));
  const cards = collisions.map(([path, { sides, settle }]) =>
    card(row(span("path", path), span("alarm", "more than one changed the same lines")),
      el("div", { className: "sides" }, sides.map(side)),
      settle && row(span("faint", "to settle it:"), el("code", {}, settle))));
  return cards.length ? [el("section", {}, el("h2", {}, "Collisions"), cards)] : [];
}

function drawTimeline(events) {
  const glyphs = { commit: "◆", checkpoint: "○", read: "·", rewind: "↺", discard: "↺", restore: "↺" };
  const tracks = new Map();
  const marks = events.map((event, index) => {
    const words = [new Date(event.time).toLocaleTimeString(), event.writer || "unknown", event.kind, event.path, event.detail,
      event.kind !== "checkpoint" && event.task && `(task: ${event.task})`].filter(Boolean).join(" ");
    // One mark takes the Tab key, and the arrows reach the rest.
    const mark = el("button", { ariaLabel: words, title: words, tabIndex: index === events.length - 1 ? 0 : -1 }, glyphs[event.kind] ?? "●");
    mark.style.left = `${(100 * index) / Math.max(1, events.length - 1)}%`; // by order, as work comes in bursts
    mark.onfocus = mark.onmouseenter = () => (document.getElementById("moment").textContent = words);
    mark.onkeydown = (key) => {
      const to = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: events.length - 1 }[key.key];
      if (marks[to]) {
        marks[to].focus();
        key.preventDefault();
      }
    };
    if (!tracks.has(event.writer)) {
      tracks.set(event.writer, el("div", { className: "track" }));
    }
    tracks.get(event.writer).append(keyed(mark, event.time + words));
    return mark;
  });
  const lanes = [...tracks.keys()].sort().map((writer) => ownedBy(el("div", { className: "lane" }, nameOf(writer), tracks.get(writer)), writer));
  return events.length ? [...lanes, el("div", { className: "axis" }, when(events[0].time), when(events.at(-1).time))] : [span("faint", "Nothing has happened.")];
}

function drawRestore(backups) {
  return [card(backups.length ? backups.map((backup) =>
    row(span("path", backup.path), span("faint", backup.reason), backup.writer && nameOf(backup.writer), span("end", when(backup.time)), span("wide", command(backup.command))))
    : row(span("faint", "No recent copy differs from what is on disk.")))];
}

// update draws one part again, if what it shows has changed.
function update(id, draw, data) {
  const source = JSON.stringify(data);
  if (drawn.get(id) === source) {
    return;
  }
  const part = document.getElementById(id);
  const focused = part.contains(document.activeElement) && document.activeElement.dataset.key;
  part.replaceChildren(...draw(data).filter(Boolean));
  drawn.set(id, source);
  [...part.querySelectorAll("[data-key]")].find((node) => node.dataset.key === focused)?.focus({ preventScroll: true });
}

function show({ tree, diffs, omitted, events, backups }) {
  const project = tree.root.split(/[\\/]/).pop();
  document.title = `${project} · cotenant`;
  update("title", (name) => [name], project);
  const place = [tree.branch ? `on ${tree.branch}` : "detached", tree.ahead && `${tree.ahead} ahead`, tree.behind && `${tree.behind} behind`, tree.operation && `in a ${tree.operation}`];
  update("branch", (text) => [text], place.filter(Boolean).join(", "));
  const { writers, active, vanished, resolving, worktrees } = tree;
  const files = tree.paths.map(({ evidence, activity, advice, next, ...rest }) => rest); // those change with the clock
  update("writers", drawWriters, { writers, active, files: files.map((file) => file.writers) });
  update("alerts", drawAlerts, { vanished, resolving, worktrees });
  update("collisions", drawCollisions, Object.entries(diffs).filter(([, diff]) => diff.sides));
  update("changes", drawChanges, { files, diffs, omitted });
  update("timeline", drawTimeline, events);
  update("restore", drawRestore, backups);
  for (const time of document.querySelectorAll("time")) {
    time.textContent = ago(time.dateTime);
  }
}

async function poll() {
  let problem = "";
  if (!document.hidden || !drawn.size) {
    const query = new URLSearchParams([["token", token], ...[...opened].filter(([, open]) => open).map(([path]) => ["open", path])]);
    const answer = await fetch(`/view?${query}`).catch(() => null);
    if (answer?.ok) {
      await answer.json().then(show).catch((error) => (problem = String(error)));
    } else {
      problem = answer ? await answer.text() : "cotenant ui has stopped";
    }
    update("connection", (text) => [text], problem ? `Not live: ${problem}` : "Live");
    document.getElementById("connection").className = problem && "lost";
  }
  setTimeout(poll, 1000);
}

poll();
