// Shows a writer's name. Its colour only helps: two writers are always told apart by their names.
import { h } from "./dom.js";
import { addressOf, kept, state } from "./state.js";
import { isolated } from "./text.js";

const hues = [255, 55, 320, 190, 100, 290, 350, 220, 150, 20]; // green and red come last, as diffs use them

// colourOf gives each session a hue, and past ten another shape of dot. A subagent has its session's.
export function colourOf(name) {
  const [session, subagent] = name.split("/");
  if (!name || name === "person") {
    return { class: "nobody" };
  }
  if (!kept.colours.includes(session)) {
    kept.colours.push(session);
  }
  const place = kept.colours.indexOf(session);
  const round = Math.floor(place / hues.length);
  return { class: `owned shape${round % 3}${subagent ? " subagent" : ""}`, style: `--hue: ${hues[place % hues.length] + 12 * round}` };
}

export const nameOf = (name, label = name || "unknown") => h("span.name", colourOf(name), isolated("", label));

// linkTo leads to a writer's work, if the page lists that writer.
export const linkTo = (name) =>
  state.view.writers.some((writer) => writer.name === name) ? h("a.writer", { href: addressOf(name), key: `to ${name}` }, nameOf(name)) : nameOf(name);

export const badge = (word, kind = word) => word && h("span.badge", { class: kind }, word);
