// Builds the page from plain descriptions, and changes only the nodes that differ, so that selection and focus last.
// Whatever comes from the tree reaches the page as a text node or an attribute, never as markup.

// h describes an element, as in h("a.tab", { href }, "Text"). A child with a key keeps its node wherever it moves.
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const { key, class: more, ...rest } = attributes ?? {};
  const className = [...classes, more].filter(Boolean).join(" ");
  return { tag, key, attributes: { ...rest, class: className || null, "data-key": key }, children: flatten(children) };
}

const flatten = (children) => children.flat(Infinity).filter(Boolean).map((child) => (child.tag ? child : String(child)));

const drawnFrom = new WeakMap(); // by node

// draw makes an element's children what some descriptions say.
export function draw(parent, ...children) {
  drawChildren(parent, flatten(children));
}

// identities names each child by its key, or else by its kind and how many of that kind precede it.
function identities(children) {
  const counts = new Map();
  return children.map((child) => {
    const name = typeof child === "string" ? "" : `${child.tag} ${child.key ?? child.attributes.class?.split(" ")[0]}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return `${counts.get(name)} ${name}`;
  });
}

function drawChildren(parent, children) {
  const old = [...parent.childNodes].filter((node) => drawnFrom.has(node)); // a browser's extension may add others
  const places = new Map(identities(old.map((node) => drawnFrom.get(node))).map((name, place) => [name, place]));
  const sources = identities(children).map((name) => places.get(name) ?? -1);
  const kept = new Set(sources);
  old.forEach((node, place) => kept.has(place) || node.remove());
  const staying = longestRising(sources);
  let next = null;
  for (let i = children.length - 1; i >= 0; i--) {
    const node = old[sources[i]] ?? (children[i].tag ? document.createElement(children[i].tag) : document.createTextNode(""));
    update(node, children[i]);
    if (!staying.has(i)) {
      parent.insertBefore(node, next);
    }
    next = node;
  }
}

// longestRising picks the most nodes that are in order already, as to move one loses the selection in it.
function longestRising(sources) {
  const ends = [];
  const before = [];
  sources.forEach((source, i) => {
    if (source < 0) {
      return;
    }
    const length = ends.findLastIndex((end) => sources[end] < source) + 1;
    before[i] = ends[length - 1];
    ends[length] = i;
  });
  const chosen = new Set();
  for (let i = ends.at(-1); i !== undefined; i = before[i]) {
    chosen.add(i);
  }
  return chosen;
}

function update(node, wanted) {
  const last = drawnFrom.get(node);
  if (last === wanted) {
    return;
  }
  drawnFrom.set(node, wanted);
  if (!wanted.tag) {
    node.data = wanted;
    return;
  }
  for (const name of Object.keys({ ...last?.attributes, ...wanted.attributes })) {
    if (last?.attributes[name] !== wanted.attributes[name]) {
      setAttribute(node, name, wanted.attributes[name]);
    }
  }
  drawChildren(node, wanted.children);
}

function setAttribute(node, name, value) {
  if (name.startsWith("on") || name === "value" || name === "checked") {
    node[name] = value ?? null;
  } else if (name === "style") {
    node.style.cssText = value ?? ""; // the content security policy forbids the attribute
  } else if (value === undefined || value === null || value === false) {
    node.removeAttribute(name);
  } else {
    node.setAttribute(name, value);
  }
}
