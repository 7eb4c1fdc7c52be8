// Keys that save a reader some Tabs.

// move puts the focus on the next or the previous item of a list. With none in focus it starts from what is in view.
function move(selector, step) {
  const items = [...document.querySelectorAll(selector)];
  const edge = document.querySelector("header").offsetHeight;
  let at = items.findIndex((item) => item.contains(document.activeElement));
  at = at >= 0 ? at + step : items.findIndex((item) => item.getBoundingClientRect().bottom > edge);
  items[at]?.querySelector("a, button")?.focus({ preventScroll: true });
  items[at]?.scrollIntoView();
}

function chooseWriter(step) {
  const links = [...document.querySelectorAll("aside a")];
  const link = links[links.findIndex((one) => one.ariaCurrent) + step];
  link?.click();
  link?.scrollIntoView({ block: "nearest" });
}

const keys = {
  j: () => move(".file, .need, .copy", 1),
  k: () => move(".file, .need, .copy", -1),
  "]": () => chooseWriter(1),
  "[": () => chooseWriter(-1),
  "/": () => document.getElementById("filter")?.focus(),
};

export const keysHelp = "Keys: j and k for the next and previous item, ] and [ for writers, / to filter files.";

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input:not([type=checkbox])");
    const isShortcut = event.metaKey || event.ctrlKey !== event.altKey; // both together are AltGr
    if (Object.hasOwn(keys, event.key) && !isTyping && !isShortcut) {
      event.preventDefault();
      keys[event.key]();
    }
  });
}
