// Puts the page together, and draws it again whenever something has changed.
import { drawActivity } from "./activity.js";
import { drawChanges } from "./changes.js";
import { showSoughtLine } from "./diff.js";
import { draw, h } from "./dom.js";
import { openKey, watchFiles } from "./files.js";
import { drawHeader, titleOf } from "./header.js";
import { keysHelp, listenToKeys } from "./keys.js";
import { drawNeeds } from "./needs.js";
import { approach, keepingPlace, rememberPlace, returnTo } from "./place.js";
import { follow, whileDrawing } from "./server.js";
import { changed, kept, onChange, route, state } from "./state.js";
import { drawWork } from "./work.js";
import { drawWriters } from "./writers.js";

const views = { needs: drawNeeds, writers: drawNeeds, changes: drawChanges, activity: drawActivity, writer: drawWork };
let scope = route().scope;

function drawPage() {
  const [chosen, { view }] = [route(), state];
  document.title = titleOf(state, chosen);
  document.body.className = `showing-${chosen.name}`;
  keepingPlace(() => whileDrawing(() => draw(document.body,
    drawHeader(state, chosen),
    drawWriters(view?.writers ?? [], chosen.writer),
    h("main", { key: chosen.scope, tabindex: -1, "aria-busy": String(!view) },
      view && [views[chosen.name](view, chosen), h("footer", null, keysHelp)]))));
  watchFiles();
  approach();
  showSoughtLine();
}

// arrive goes to the part of a view that the address names, or else to where the reader last was in it.
function arrive() {
  const { file, name } = route();
  if (!file) {
    returnTo(kept.places[scope]);
    return;
  }
  kept.open[openKey(file)] = true;
  returnTo({ anchor: { keys: [scope, file], top: document.querySelector("header").offsetHeight + 12 }, focus: [scope, file, "heading"] });
  history.replaceState(null, "", `#${name}`); // so that a reload keeps the place that the reader has moved on to
}

addEventListener("hashchange", () => {
  const isSameView = route().scope === scope && !route().file;
  if (!isSameView) {
    rememberPlace(scope);
    kept.places[scope].focus = null; // it is on the link that led away
    kept.filter = "";
    scope = route().scope;
    arrive();
  }
  changed();
});
addEventListener("pagehide", () => rememberPlace(scope));
document.addEventListener("visibilitychange", changed);
setInterval(changed, 30000); // for the times

onChange(drawPage);
listenToKeys();
follow();
drawPage();
arrive();
