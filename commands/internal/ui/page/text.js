// Shows names and contents as they are, with whatever would hide or reorder text spelled out.
import { h } from "./dom.js";

const strayBytes = 0x10fe00; // as in text.go
// Controls but the tab, direction marks and other formatting, odd spaces, and bytes that are not UTF-8.
const unseen = /([^\P{Cc}\t]|[\p{Cf}\p{Zl}\p{Zp}\u00a0\u115f\u1160\u2000-\u200a\u202f\u3164\uffa0\u{10fe80}-\u{10feff}])/u;

function spell(character) {
  const code = character.codePointAt(0);
  const hex = (number, width) => number.toString(16).toUpperCase().padStart(width, "0");
  return { 10: "\\n", 13: "\\r" }[code] ?? (code > strayBytes ? `\\x${hex(code - strayBytes, 2)}` : `U+${hex(code, 4)}`);
}

export const shown = (text) => text.split(unseen).map((part, i) => (i % 2 ? h("span.unseen", null, spell(part)) : part));

// plain is shown for an attribute or the tab's title.
export const plain = (text) => text.split(unseen).map((part, i) => (i % 2 ? `<${spell(part)}>` : part)).join("");

// isolated keeps a right-to-left name from drawing its neighbours into its own order.
export const isolated = (selector, text) => h(`bdi${selector}`, { dir: "ltr" }, shown(text));

export function pathOf(path) {
  const cut = path.lastIndexOf("/") + 1;
  return h("bdi.path", { dir: "ltr" }, cut && h("span.folder", null, shown(path.slice(0, cut))), shown(path.slice(cut)));
}

export const number = (amount) => amount.toLocaleString("en");
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([least]) => seconds >= least) ?? [];
  return h("time", { datetime: time, title: new Date(time).toLocaleString() }, size ? `${Math.floor(seconds / size)} ${unit} ago` : "just now");
}

// hash makes a short key of a text.
export function hash(text) {
  let [low, high] = [0x811c9dc5, 5381];
  for (let i = 0; i < text.length; i++) {
    low = Math.imul(low ^ text.charCodeAt(i), 0x01000193);
    high = (Math.imul(high, 33) + text.charCodeAt(i)) | 0;
  }
  return (low >>> 0).toString(36) + (high >>> 0).toString(36);
}
