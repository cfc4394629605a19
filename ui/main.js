// Draws the window, and takes news from the app.

import { ask, diagnose, invoke, openTab, readHistory, readSystem, state, update } from "./app.js";
import { button } from "./controls.js";
import { element, patch } from "./dom.js";
import { banners } from "./views/banners.js";
import * as now from "./views/now.js";

/** @import { Tab } from "./app.js" */
/** @import { Content } from "./elements.js" */
/** @import { News } from "./tauri.js" */
/** @import { Panel } from "./types.js" */

/** @type {[Tab, string][]} */
const TABS = [
  ["now", "Now"],
  ["explain", "Explain"],
  ["history", "History"],
  ["settings", "Settings"],
];

/**
 * The others are loaded when they are first shown, which keeps them out of the first paint.
 * @type {Partial<Record<Tab, {view: (panel: Panel) => Content}>>}
 */
const views = { now };

function draw() {
  const { panel, tab } = state;
  if (!panel) return;
  if (!views[tab]) import(`./views/${tab}.js`).then((loaded) => (views[tab] = loaded)).then(draw);
  const main = {
    key: `${tab} ${state.answer === null}`,
    id: "view",
    role: "tabpanel",
    "aria-labelledby": `tab-${tab}`,
  };
  patch(document.body, [
    element("nav", {}, element("div", { role: "tablist", onkeydown: moveBetweenTabs }, TABS.map(tabButton))),
    banners(panel),
    element("main", main, views[tab]?.view(panel)),
  ]);
}

/**
 * @param {[Tab, string]} tab
 * @returns {Content}
 */
function tabButton([tab, name]) {
  const isOpen = tab === state.tab;
  const aria = { role: "tab", "aria-selected": String(isOpen), "aria-controls": "view" };
  return button(name, () => openTab(tab), { id: `tab-${tab}`, tabindex: isOpen ? 0 : -1, ...aria });
}

/** @param {KeyboardEvent} event */
function moveBetweenTabs(event) {
  const place = TABS.findIndex(([tab]) => tab === state.tab);
  const next = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: -1 }[event.key];
  if (next !== undefined) focusTab(next % TABS.length, event);
}

/**
 * @param {number} place
 * @param {Event} event
 */
function focusTab(place, event) {
  const [tab] = TABS.at(place) ?? [];
  if (!tab) return;
  event.preventDefault();
  openTab(tab);
  document.getElementById(`tab-${tab}`)?.focus();
}

let frame = 0;

/**
 * A burst of news is drawn once.
 * @param {Panel} panel
 */
function drawSoon(panel) {
  state.panel = panel;
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

/** @param {News} news */
function hear({ panel, route }) {
  const hasChanged = panel && panel.incidents.length !== state.panel?.incidents.length;
  if (panel && state.panel) drawSoon(panel);
  else if (panel) update({ panel });
  if (hasChanged && state.tab === "history") readHistory();
  if (route?.view === "explain") ask({ about: "process", target: route.target });
  else if (route)
    update({ tab: "now", answer: null, isWelcoming: state.isWelcoming || route.view === "welcome" });
}

addEventListener("update", draw);
addEventListener("news", (event) => hear(event.detail));
addEventListener("focus", readSystem);
addEventListener("keydown", (event) => {
  if ((event.metaKey || event.ctrlKey) && /^[1-4]$/.test(event.key)) focusTab(Number(event.key) - 1, event);
  if (event.key === "Escape" && state.answer) focusTab(0, event);
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  const log = event.dataTransfer?.files[0];
  if (log) diagnose(log);
});

hear(await invoke("ready", {}));
readSystem();
