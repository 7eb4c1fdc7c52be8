// What the page knows and what its reader has chosen. The address holds the choice of view, and the tab's storage the rest.

export const state = { view: null, trouble: "" };

const storageKey = `cotenant ${location.search}`;

function recall() {
  try {
    return JSON.parse(sessionStorage.getItem(storageKey)) ?? {};
  } catch {
    return {}; // storage may be switched off
  }
}

// kept lasts through a reload.
export const kept = { open: {}, pages: {}, unfolded: {}, colours: [], filter: "", places: {}, ...recall() };

export function save() {
  try {
    sessionStorage.setItem(storageKey, JSON.stringify(kept));
  } catch {
    // Then only a reload forgets.
  }
}

export function route() {
  const choice = new URLSearchParams(location.hash.slice(1));
  const writer = choice.get("writer") ?? "";
  const name = writer ? "writer" : ["changes", "activity", "writers"].find((view) => choice.has(view)) ?? "needs";
  return { name, writer, likely: choice.get("likely") !== "0", file: choice.get("file") ?? "", scope: `${name} ${writer}` };
}

export const addressOf = (writer, likely = true) => `#writer=${encodeURIComponent(writer)}${likely ? "" : "&likely=0"}`;

let drawPage = () => {};
let isDue = false;

export function onChange(action) {
  drawPage = action;
}

// changed has the page drawn again, once for any number of changes. A hidden tab gets no frames, but must keep its title.
export function changed() {
  if (!isDue) {
    isDue = true;
    (document.hidden ? setTimeout : requestAnimationFrame)(drawIfDue);
  }
}

function drawIfDue() {
  if (isDue) {
    isDue = false;
    drawPage();
  }
}

document.addEventListener("visibilitychange", drawIfDue);
