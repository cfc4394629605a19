// The leftovers that there are now.

import { act, state, update } from "../app.js";
import { abridged, button, clock, field, loginItemField } from "../controls.js";
import { element } from "../dom.js";
import { card, steadied } from "./cards.js";

/** @import { Content } from "../elements.js" */
/** @import { Card, Panel } from "../types.js" */

const MOST_CARDS = 6;
const GHOST =
  "M11 3.2c-3.7 0-6.3 2.8-6.3 6.5v8.2c0 .5.5.7.9.4l1.7-1.5 1.5 1.6c.3.3.7.3 1 0L11 17l1.2 1.4c.3.3.7.3 1 0l1.5-1.6 " +
  "1.7 1.5c.4.3.9.1.9-.4V9.7c0-3.7-2.6-6.5-6.3-6.5zM7.4 9.9q1.2 1.2 2.4 0M12.2 9.9q1.2 1.2 2.4 0";

/**
 * @param {Panel} panel
 * @returns {Content}
 */
export function view(panel) {
  const incidents = steadied(panel.incidents);
  return [
    incidents.length ? summary(panel) : calm(panel),
    element(
      "div.incidents",
      { onpointerleave: () => setTimeout(update) },
      abridged("incidents", incidents, MOST_CARDS, card),
    ),
    state.isWelcoming && welcome(),
    fold("Left alone", panel.left_alone),
    fold("Live runs", panel.live_runs),
  ];
}

/**
 * @param {Panel} panel
 * @returns {Content}
 */
function summary(panel) {
  const note = [panel.cost, panel.heat].filter(Boolean).join(" · ");
  return element(
    "header.summary",
    {},
    element(
      "div.grow",
      {},
      element("h1", {}, panel.headline),
      element("p.note", {}, note || "All have ended."),
    ),
    button("Kill all", () => act({ action: "kill-all" }), {
      class: "primary",
      disabled: !panel.may_kill_all,
    }),
  );
}

/**
 * @param {Panel} panel
 * @returns {Content}
 */
function calm(panel) {
  const looked = `Last looked at ${clock(panel.polled_at, "medium")}. Looks every ${panel.settings.interval}.`;
  return element(
    "header.calm",
    {},
    element("svg", { viewBox: "0 0 22 22", "aria-hidden": "true" }, element("path", { d: GHOST })),
    element("h1", {}, panel.headline),
    element("p", {}, panel.watching),
    element("p.note", {}, looked),
    panel.heat && element("p.note", {}, panel.heat),
  );
}

/** @returns {Content} */
function welcome() {
  const demo = button("Run the demo", () => act({ action: "demo" }), { "aria-describedby": "demo-note" });
  const close = button("Done", () => update({ isWelcoming: false }));
  const where =
    "It stays in the menu bar when you close this window. If its icon is hidden, launch it again.";
  return element(
    "section.group.welcome",
    {},
    element(
      "div.row",
      {},
      element("div.grow", {}, element("h2", {}, "Welcome to tfreap"), element("p.note", {}, where)),
      close,
    ),
    loginItemField(),
    field("demo", "See it work", "Leaves a harmless orphan that ends by itself in a minute.", demo),
  );
}

/**
 * @param {string} name
 * @param {Card[]} cards
 * @returns {Content}
 */
function fold(name, cards) {
  /** @param {Event & {currentTarget: HTMLDetailsElement}} event */
  const ontoggle = (event) => {
    state.expanded[event.currentTarget.open ? "add" : "delete"](name);
    update();
  };
  const isOpen = state.expanded.has(name);
  return (
    cards.length > 0 &&
    element(
      "details",
      { key: name, open: isOpen, ontoggle },
      element("summary", {}, `${name} (${cards.length})`),
      isOpen && abridged(`all ${name}`, cards, MOST_CARDS, card),
    )
  );
}
