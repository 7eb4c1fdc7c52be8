// Keeps the reader's place, selection and focus: through an update, a visit to another view, and a reload.
import { kept, save } from "./state.js";

const main = () => document.querySelector("main");
const top = (node) => node.getBoundingClientRect().top;
const keyed = (node) => (node?.nodeType === Node.TEXT_NODE ? node.parentElement : node)?.closest?.("[data-key]");

function isInView(node) {
  const box = node?.getBoundingClientRect();
  return box && main().contains(node) && box.bottom > document.querySelector("header").offsetHeight && box.top < innerHeight;
}

// anchors lists what should not move, the most wanted first. An update may remove some of them.
function anchors() {
  if (!main()) {
    return [];
  }
  const selection = getSelection();
  const selected = selection.isCollapsed ? [] : [keyed(selection.anchorNode), keyed(selection.focusNode)];
  const focused = keyed(document.activeElement);
  // A file's heading sticks to the top of the window, so its position tells nothing.
  const steady = (node) => isInView(node) && !node.closest(".heading");
  // At the very top the reader wants to see what comes in.
  const chosen = [...selected, scrollY > 0 && focused].filter((node) => node && steady(node));
  if (scrollY === 0) {
    return chosen;
  }
  const visible = [];
  const collect = (parent) => {
    for (const child of parent.children) {
      if (steady(child)) {
        const straddles = top(child) < document.querySelector("header").offsetHeight;
        if (child.dataset.key && !straddles) {
          visible.push(child);
        } else {
          collect(child);
          child.dataset.key && visible.push(child);
        }
      }
    }
  };
  collect(main());
  return [...chosen, ...visible];
}

// keepingPlace makes a change to the page, and scrolls by as much as that moved what the reader looks at.
export function keepingPlace(change) {
  const before = anchors().map((node) => [node, top(node)]);
  change();
  const [node, was] = before.find(([node]) => node.isConnected) ?? [];
  if (node && top(node) !== was) {
    scrollBy(0, top(node) - was);
  }
}

const keysOf = (node) => (keyed(node) ? [...keysOf(keyed(node).parentElement), keyed(node).dataset.key] : []);

// find returns the node at a path of keys, or the nearest one above it that there is.
function find(keys) {
  let node = document.body;
  for (const key of keys) {
    const next = node.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (!next) {
      return { node, isExact: false };
    }
    node = next;
  }
  return { node, isExact: true };
}

function describePoint(node, offset) {
  const range = new Range();
  range.setStart(keyed(node), 0);
  range.setEnd(node, offset);
  return { keys: keysOf(node), offset: range.toString().length };
}

function findPoint({ keys, offset }) {
  const { node, isExact } = find(keys);
  const texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
  while (isExact && texts.nextNode()) {
    if (offset <= texts.currentNode.length) {
      return [texts.currentNode, offset];
    }
    offset -= texts.currentNode.length;
  }
  return null;
}

let pending = null; // a place whose diff may not be loaded yet

export function rememberPlace(scope) {
  const [anchor] = anchors();
  const { isCollapsed, anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
  const hasSelection = !isCollapsed && keyed(anchorNode) && keyed(focusNode);
  kept.places[scope] = pending ?? {
    anchor: anchor && { keys: keysOf(anchor), top: top(anchor) },
    focus: document.activeElement.dataset.key && keysOf(document.activeElement),
    selection: hasSelection && [describePoint(anchorNode, anchorOffset), describePoint(focusNode, focusOffset)],
  };
  save();
}

export function returnTo(place) {
  pending = place ?? null;
  scrollTo(0, 0);
}

// isAwaited reports whether the place to return to is in the part of the page that has some key.
export const isAwaited = (key) =>
  Boolean(pending) && [pending.anchor?.keys, pending.focus, ...(pending.selection || []).map((end) => end.keys)].some((keys) => keys && keys.includes(key));

// approach goes as near to the place to return to as the page allows yet.
export function approach() {
  if (!pending) {
    return;
  }
  const { anchor, focus, selection } = pending;
  const anchored = anchor && find(anchor.keys);
  if (anchored && anchored.node !== document.body) {
    scrollBy(0, top(anchored.node) - anchor.top);
  }
  const focused = focus && find(focus);
  if (focused?.isExact) {
    focused.node.focus({ preventScroll: true });
  }
  const ends = selection ? selection.map(findPoint) : [];
  if (selection && ends.every(Boolean)) {
    getSelection().setBaseAndExtent(...ends.flat());
  }
  if (!document.querySelector("[aria-busy=true]")) {
    pending = null;
  }
}

for (const sign of ["wheel", "keydown", "pointerdown"]) {
  addEventListener(sign, () => (pending = null), { capture: true, passive: true });
}
history.scrollRestoration = "manual";
