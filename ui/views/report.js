// A report: what `tfreap explain` and `tfreap doctor` print.

import { act, changeSettings, copy, openTab, state } from "../app.js";
import { button } from "../controls.js";
import { element } from "../dom.js";

/** @import { Content } from "../elements.js" */
/** @import { Answer, Finding, Panel, Process, Section } from "../types.js" */

/**
 * @param {Answer} answer
 * @param {Panel} panel
 * @returns {Content}
 */
export function report({ report, markdown }, panel) {
  return element(
    "article",
    {},
    element("h1", { tabindex: -1 }, report.headline),
    element("p.answer", {}, report.answer),
    element(
      "div.buttons",
      {},
      button("‹ Back", () => openTab(report.process ? "now" : "explain")),
      element("span.grow"),
      copyButton("Copy report", markdown),
      report.process && processButtons(report.process, panel),
    ),
    report.process ? report.sections.map(section) : report.findings.map(finding),
    report.process ? report.findings.map(finding) : report.sections.map(section),
  );
}

/**
 * @param {Process} process
 * @param {Panel} panel
 * @returns {Content}
 */
function processButtons({ id, project }, panel) {
  /** @param {import("../types.js").Card[]} cards */
  const among = (cards) => cards.flatMap((card) => card.rows).find((row) => row.id === id);
  const leftover = among(panel.incidents);
  if (!leftover) {
    const livesOn = among(panel.left_alone) ?? among(panel.live_runs);
    return !livesOn && element("strong", { role: "status" }, "It has ended.");
  }
  /** @param {string} entry */
  const ignore = async (entry) =>
    (await changeSettings({ change: "add", key: "ignored_projects", entry })) && openTab("now");
  const kill = () => act({ action: "kill", target: id });
  return [
    project && button("Ignore this project", () => ignore(project)),
    button(leftover.is_ending ? "Ending…" : "Kill", kill, { class: "primary", disabled: leftover.is_ending }),
    leftover.failure && element("p.failure", { role: "alert" }, leftover.failure),
  ];
}

/**
 * @param {Section} section
 * @returns {Content}
 */
function section({ heading, lines, commands }) {
  return element(
    "section.group.prose",
    {},
    element("h2", {}, heading),
    lines.map(paragraph),
    commands.map(command),
  );
}

/**
 * @param {Finding} found
 * @returns {Content}
 */
function finding(found) {
  return element(
    "section.group.prose.finding",
    {},
    element("p.note", {}, element("span.badge.orphaned", {}, found.code), ` ${found.subject}`),
    element("h2", {}, found.summary),
    found.evidence.length > 0 &&
      element(
        "ul",
        { "aria-label": "Evidence" },
        found.evidence.map((line) => element("li", {}, line)),
      ),
    found.advice.map(paragraph),
    found.commands.map(command),
    found.sources.map((source) => element("p.note", {}, source)),
  );
}

/**
 * @param {string} text
 * @returns {Content}
 */
function paragraph(text) {
  return element("p", {}, text);
}

/**
 * @param {string} text
 * @returns {Content}
 */
function command(text) {
  return element("div.command", {}, element("code.grow", {}, text), copyButton("Copy", text));
}

/**
 * @param {string} label
 * @param {string} text
 * @returns {Content}
 */
function copyButton(label, text) {
  return button(state.copied === text ? "Copied" : label, () => copy(text), {
    class: "copy",
    "aria-live": "polite",
  });
}
