// What leftovers have cost, by day and one by one.

import { state } from "../app.js";
import { element } from "../dom.js";

/** @import { Content } from "../elements.js" */
/** @import { Day, PastLeftover } from "../types.js" */

/** @returns {Content} */
export function view() {
  const { history } = state;
  if (!history) return null;
  if (!history.entries.length) {
    const note = "Each leftover is recorded here, with what it cost and how it ended.";
    return element(
      "header.calm",
      {},
      element("h1", {}, "Nothing has been found yet"),
      element("p", {}, note),
    );
  }
  return [
    element("section.group.prose", {}, element("h2", {}, history.summary), chart(history.days)),
    element("ul.group", { "aria-label": "Past leftovers" }, history.entries.map(entry)),
    history.older > 0 && element("p.note", {}, `${history.older} older ones are in: tfreap history`),
  ];
}

/**
 * @param {Day[]} days
 * @returns {Content}
 */
function chart(days) {
  const worst = days.reduce((one, other) => (other.cpu_seconds > one.cpu_seconds ? other : one));
  /** @param {Day} day */
  const bar = (day) => {
    const height = day.cpu_seconds > 0 ? Math.max(2, (100 * day.cpu_seconds) / worst.cpu_seconds) : 0;
    const shape = element("path", { d: `M0 100v${-height}h10v${height}z` });
    const label = `${day.date}: ${day.cost}`;
    return element(
      "div",
      { role: "img", "aria-label": label, title: label },
      element("svg", { viewBox: "0 0 10 100", preserveAspectRatio: "none" }, shape),
      element("span.note", {}, String(day.day_of_month)),
    );
  };
  return [
    worst.cpu_seconds > 0 && element("p.note", {}, `The worst day was ${worst.date}: ${worst.cost}.`),
    element("div.chart", { role: "group", "aria-label": "CPU time by day" }, days.map(bar)),
  ];
}

/**
 * @param {PastLeftover} past
 * @returns {Content}
 */
function entry(past) {
  const name = element("p.name", {}, element("span", {}, past.title), element("span.badge", {}, past.ending));
  const text = element(
    "div.grow",
    {},
    name,
    element("p.note", {}, past.project),
    element("p.note", {}, past.detail),
  );
  return element("li.row", {}, text, element("span.note", {}, past.found));
}
