// A run and its plugins.

import { act, ask } from "../app.js";
import { abridged, button } from "../controls.js";
import { element } from "../dom.js";

/** @import { Content } from "../elements.js" */
/** @import { Card, Row } from "../types.js" */
/** @typedef {Row & {hasEnded?: boolean}} ShownRow */
/** @typedef {Omit<Card, "rows"> & {rows: ShownRow[]}} ShownCard */

const MOST_ROWS = 4;
const SPARKLINE = { width: 60, height: 20, points: 40 };

/** @type {ShownCard[]} */
let shown = [];

/**
 * Under the pointer nothing moves: what has ended stays, greyed out, and what is new goes last.
 * @param {Card[]} cards
 * @returns {ShownCard[]}
 */
export function steadied(cards) {
  const isHeld = cards.length > 0 && document.querySelector(".incidents:hover");
  /** @type {(old: ShownRow, fresh?: Row) => ShownRow} */
  const mergeRow = (old, fresh) => fresh ?? { ...old, hasEnded: true };
  /** @type {(old: ShownCard, fresh?: ShownCard) => ShownCard} */
  const mergeCard = (old, fresh) => ({
    ...(fresh ?? old),
    rows: inPlace(old.rows, fresh?.rows ?? [], mergeRow, false),
  });
  shown = isHeld ? inPlace(shown, cards, mergeCard, true) : cards;
  return shown;
}

/**
 * @template {{id: string}} Item
 * @param {Item[]} before
 * @param {Item[]} after
 * @param {(old: Item, fresh?: Item) => Item} merge
 * @param {boolean} mayGrow A new row would push down the cards below it.
 * @returns {Item[]}
 */
function inPlace(before, after, merge, mayGrow) {
  const fresh = new Map(after.map((item) => [item.id, item]));
  const known = new Set(before.map((item) => item.id));
  const added = after.filter((item) => mayGrow && !known.has(item.id));
  return [...before.map((old) => merge(old, fresh.get(old.id))), ...added];
}

/**
 * @param {ShownCard} run
 * @returns {Content}
 */
export function card(run) {
  const killable = run.rows.filter(
    (process) => isLeftover(process) && !process.hasEnded && !process.is_ending,
  );
  const kill = () => act({ action: "kill", target: run.id });
  const title = element("div.grow", {}, element("h2", {}, run.project), element("p.note", {}, run.summary));
  return element(
    "section.group.card",
    { key: run.id, "aria-label": run.project },
    element("div.row", {}, title, killable.length > 1 && button(`Kill these ${killable.length}`, kill)),
    abridged(run.id, run.rows, MOST_ROWS, row),
  );
}

/**
 * @param {Pick<Row, "verdict">} process
 * @returns {boolean}
 */
export function isLeftover(process) {
  return process.verdict === "orphaned" || process.verdict === "stuck";
}

/**
 * @param {ShownRow} process
 * @returns {Content}
 */
function row(process) {
  const { id: target, hasEnded } = process;
  const named = `${process.title}, pid ${process.pid}`;
  const killText = hasEnded ? "Ended" : process.is_ending ? "Ending…" : "Kill";
  const name = element(
    "p.name",
    {},
    element("span", {}, process.title),
    element(`span.badge.${process.verdict}`, {}, process.verdict_words),
    process.translator && element("span.badge.translated", {}, `translated: ${process.translator}`),
  );
  return element(
    `div.row.process.${process.is_hot ? "hot" : ""}.${hasEnded ? "ended" : ""}`,
    { key: target, role: "group", "aria-label": named },
    element(
      "div.grow",
      {},
      name,
      element("p.note", {}, `pid ${process.pid} · ${process.runtime} · ${process.memory}`),
    ),
    sparkline(process.recent_cpu),
    element("span.cpu", {}, process.cpu, element("span.unseen", {}, " CPU")),
    button("Explain", () => ask({ about: "process", target }), {
      "aria-label": `Explain ${named}`,
      disabled: hasEnded,
    }),
    isLeftover(process) &&
      button(killText, () => act({ action: "kill", target }), {
        class: "kill",
        "aria-label": `${killText} ${named}`,
        disabled: hasEnded || process.is_ending,
      }),
    process.advice && element("p.advice", {}, process.advice),
    process.failure && element("p.failure", { role: "alert" }, process.failure),
  );
}

/**
 * The newest reading is at the right, and the top is one core or the peak.
 * @param {number[]} percents
 * @returns {Content}
 */
function sparkline(percents) {
  const { width, height, points } = SPARKLINE;
  const top = Math.max(100, ...percents);
  const step = width / (Math.min(points, Math.max(percents.length, 8)) - 1);
  const line = percents.map((percent, place) => {
    const x = width - (percents.length - 1 - place) * step;
    return `${x.toFixed(1)},${(height - 1 - (percent / top) * (height - 2)).toFixed(1)}`;
  });
  const left = width - Math.max(percents.length - 1, 0) * step;
  return element(
    "svg.sparkline",
    { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
    element("path", { d: `M${left},${height} ${line.join(" ")} ${width},${height}z` }),
    element("polyline", { points: line.join(" ") }),
  );
}
