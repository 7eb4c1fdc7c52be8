// Commands to copy. The page itself runs none.
import { h } from "./dom.js";
import { changed } from "./state.js";
import { plain, shown } from "./text.js";

let lastCopy = {};

async function copy(button, command) {
  const isCopied = await navigator.clipboard?.writeText(command).then(() => true, () => false);
  if (!isCopied) {
    getSelection().selectAllChildren(button.parentElement.querySelector("code")); // to be copied by hand
  }
  const outcome = (lastCopy = { command, word: isCopied ? "Copied" : "Selected" });
  changed();
  setTimeout(() => {
    lastCopy = lastCopy === outcome ? {} : lastCopy;
    changed();
  }, 1500);
}

// words keeps a line from breaking at a hyphen, where it could be misread.
const words = (text) => text.split(/( )/).map((word) => (word.includes("-") ? h("span.word", null, shown(word)) : shown(word)));

export function action({ label, command }) {
  // The directory is the same in every command, and is drawn faint.
  const [, program = "", place = "", rest = command] = command.match(/^(cd |\S+ (?=-C ))((?:-C )?(?:'[^']*'|"[^"]*"|\\'|[^\s'"\\])+ )(.*)$/s) ?? [];
  return h("div.action", { key: label },
    h("span.label", null, shown(label)),
    h("code", { dir: "ltr" }, program, h("span.place", null, shown(place)), words(rest)),
    h("button", { key: "copy", "aria-label": `Copy the command: ${plain(label)}`, onclick: (event) => copy(event.currentTarget, command) },
      lastCopy.command === command ? lastCopy.word : "Copy"));
}

export const actions = (all) => all?.length && h("div.actions", null, all.map(action));
