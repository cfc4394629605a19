// Diagnosing a log or the machine, and the report that comes of it.

import { ask, diagnose, openTab, state } from "../app.js";
import { button } from "../controls.js";
import { element } from "../dom.js";
import { report } from "./report.js";

/** @import { Content } from "../elements.js" */
/** @import { Panel } from "../types.js" */

/** What was typed, which outlasts a visit to a report. */
const draft = { log: "", folder: "" };

/**
 * @param {Panel} panel
 * @returns {Content}
 */
export function view(panel) {
  switch (state.answer) {
    case null:
      return [logForm(), doctorForm()];
    case "asking":
      return element("header.calm", {}, element("p.note", { role: "status" }, "Looking…"));
    case "ended":
      return element(
        "header.calm",
        {},
        element("h1", { tabindex: -1 }, "This leftover has ended"),
        element("p", {}, "There is nothing left to kill. The history has what it cost."),
        button("Show the history", () => openTab("history")),
      );
    default:
      return report(state.answer, panel);
  }
}

/**
 * @param {keyof typeof draft} name
 * @returns {Record<string, import("../elements.js").Property>}
 */
function drafted(name) {
  /** @param {Event & {currentTarget: HTMLInputElement}} event */
  const oninput = (event) => (draft[name] = event.currentTarget.value);
  return {
    id: name,
    value: draft[name],
    oninput,
    spellcheck: "false",
    autocapitalize: "off",
    autocorrect: "off",
  };
}

/**
 * @param {string} id
 * @param {string} heading
 * @param {string} note
 * @param {() => unknown} submit
 * @param {Content} controls
 * @returns {Content}
 */
function form(id, heading, note, submit, controls) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  const label = element("h2", {}, element("label", { for: id }, heading));
  return element("form.group.prose", { key: id, onsubmit }, label, element("p.note", {}, note), controls);
}

/** @returns {Content} */
function logForm() {
  /** @param {Event & {currentTarget: HTMLInputElement}} event */
  const onchange = (event) => [...(event.currentTarget.files ?? [])].forEach(diagnose);
  const note =
    "Paste Terraform's output or a TF_LOG file, or drop a file on this window. It stays on this machine.";
  return form("log", "Diagnose a log", note, () => diagnose(new Blob([draft.log])), [
    element("textarea", { rows: 9, ...drafted("log") }),
    element(
      "div.buttons",
      {},
      element("input", { id: "log-file", type: "file", hidden: true, onchange }),
      button("Choose a file…", () => document.getElementById("log-file")?.click()),
      element("button.primary", {}, "Diagnose"),
    ),
  ]);
}

/** @returns {Content} */
function doctorForm() {
  const note =
    "Looks for Intel builds of your shell and Terraform, and in a folder for providers and pins that keep you on them.";
  return form("folder", "Check this machine", note, () => ask({ about: "machine", folder: draft.folder }), [
    element(
      "div.buttons",
      {},
      element("input.grow", {
        placeholder: "A folder to check as well, such as ~/infra",
        ...drafted("folder"),
      }),
      element("button", {}, "Run the doctor"),
    ),
  ]);
}
