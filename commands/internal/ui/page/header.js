// The bar that stays in view: where the tree is, the views, the alerts, and whether the page is live.
import { h } from "./dom.js";
import { drawAlert, groupsOf } from "./needs.js";
import { isolated, number, plain, shown } from "./text.js";

const projectOf = (view) => view.root.split(/[\\/]/).pop() || view.root;

export function titleOf({ view, trouble }, { writer }) {
  const alerts = groupsOf(view?.needs ?? []).map((group) => group.summary).join(", ");
  return plain([trouble && "Not live", alerts, writer, view && projectOf(view), "cotenant"].filter(Boolean).join(" · "));
}

function drawPlace({ branch, ahead, behind }) {
  return h("span.where.detail", null, isolated("", branch || "detached"), ahead && `, ${ahead} ahead`, behind && `, ${behind} behind`);
}

export function drawHeader({ view, trouble }, chosen) {
  const tab = (name, href, label, amount) =>
    h("a.tab", { key: name, href, class: `to-${name}`, "aria-current": chosen.name === name ? "page" : null }, label, amount && h("span.amount", null, number(amount)));
  const skip = () => document.querySelector("main").focus();
  return h("header", { key: "header", class: trouble && "lost" },
    h("button.skip", { onclick: skip }, "Skip to the content"),
    h("div.project", { title: view && plain(view.root) }, isolated(".strong", view ? projectOf(view) : "cotenant"), view && drawPlace(view)),
    h("nav", { "aria-label": "Views" },
      tab("needs", "#needs", "Needs you", view?.needs.length), tab("writers", "#writers", "Writers", view?.writers.length),
      tab("changes", "#changes", "All changes", view?.files.length), tab("activity", "#activity", "Activity")),
    h("div.alerts", { id: "alerts", role: "status" }, groupsOf(view?.needs ?? []).map(drawAlert)),
    h("p.connection", { id: "connection", role: "status" }, trouble ? ["Not live: ", shown(trouble.replaceAll("\n", " "))] : view ? "Live" : "Looking"));
}
