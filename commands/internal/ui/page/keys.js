// Keys that save a reader some Tabs.

// move puts the focus on the next or the previous item of a list. If the focus is on none that is in view, it starts from the first that is.
function move(selector, step) {
  const items = [...document.querySelectorAll(selector)];
  const edge = document.querySelector("header").offsetHeight;
  const isInView = (item) => item.getBoundingClientRect().bottom > edge && item.getBoundingClientRect().top < innerHeight;
  let at = items.findIndex((item) => item.contains(document.activeElement) && isInView(item));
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
    } else if (event.key === "Enter" && event.target.id === "filter" && !event.isComposing) {
      event.preventDefault();
      keys.j();
    }
  });
}
