// Talks to cotenant ui: follows the view, and loads the rest when it is needed.
import { changed, state } from "./state.js";

const token = new URLSearchParams(location.search).get("token");
const patience = 5000; // the server answers a poll within a second
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

export async function ask(path, query, signal) {
  const response = await fetch(`/${path}?${new URLSearchParams({ token, ...query })}`, { signal });
  if (!response.ok) {
    throw new Error(response.status === 403 ? "cotenant ui was started again. Open the address that it printed." : await response.text());
  }
  const answer = await response.json();
  if (answer.problem) {
    throw new Error(answer.problem);
  }
  return answer;
}

const describe = (error) => ({ TimeoutError: "cotenant ui does not answer.", TypeError: "cotenant ui has stopped." })[error.name] ?? error.message;

export async function follow() {
  let endRest = () => {};
  document.addEventListener("visibilitychange", () => endRest());
  for (;;) {
    const before = [state.view, state.trouble];
    let rest = 0;
    try {
      const { view, trouble, late } = await ask("view", { since: state.view?.version ?? "" }, AbortSignal.timeout(patience));
      state.view = view ?? state.view;
      // A page that has only just opened shows nothing old, however long ago the server last looked.
      state.trouble = trouble ?? (late > 30 && state.view && !document.hidden ? "The last look at the tree has not finished." : "");
      rest = document.hidden && late === 0 && state.view ? 10000 : 0; // a hidden tab only keeps its title
    } catch (error) {
      state.trouble = describe(error);
      rest = 1000;
    }
    if (before[0] !== state.view || before[1] !== state.trouble) {
      changed();
    }
    if (rest) {
      await Promise.race([pause(rest), new Promise((done) => (endRest = done))]);
    }
  }
}

const loaded = new Map(); // by name: { value, version, problem, isLoading }
let queue = [];
let running = 0;

// resource returns what was last loaded under a name, and loads it again if that was for another version.
export function resource(name, version, load) {
  const entry = loaded.get(name) ?? {};
  loaded.set(name, entry);
  if (entry.version !== version && !entry.isLoading && !document.hidden) {
    queue.push(async () => {
      entry.isLoading = true;
      try {
        Object.assign(entry, { value: await load(), problem: "" });
      } catch (error) {
        entry.problem = describe(error);
        pause(3000).then(() => Object.assign(entry, { version: null })).then(changed);
      }
      Object.assign(entry, { version, isLoading: false });
      changed();
    });
  }
  return entry;
}

export const peek = (name) => loaded.get(name) ?? {};

// whileDrawing loads what a drawing of the page asks for, in that order, and no longer what earlier ones did.
// It leaves the browser a connection for the poll.
export function whileDrawing(drawPage) {
  queue = [];
  drawPage();
  const work = async () => {
    running++;
    while (queue.length) {
      await queue.shift()();
    }
    running--;
  };
  while (running < 2 && queue.length) {
    work();
  }
}
