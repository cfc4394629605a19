// The panel's state, and all that it asks of the app.

/** @import * as Rust from "./types.js" */
/** @typedef {"now" | "explain" | "history" | "settings"} Tab */
/** @typedef {"asking" | "ended" | Rust.Answer} Shown */

/** A log crosses to the app in one piece. The command line streams any size. */
const LARGEST_LOG_MIB = 64;

export const invoke = window.__TAURI__.core.invoke;

export const state = {
  tab: /** @type {Tab} */ ("now"),
  panel: /** @type {Rust.Panel | null} */ (null),
  system: /** @type {Rust.System | null} */ (null),
  history: /** @type {Rust.HistoryView | null} */ (null),
  answer: /** @type {Shown | null} */ (null),
  isWelcoming: false,
  error: "",
  copied: "",
  /** The keys of the lists that show all their rows, and of the open folds. */
  expanded: /** @type {Set<string>} */ (new Set()),
};

/** @param {Partial<typeof state>} change */
export function update(change = {}) {
  Object.assign(state, change);
  dispatchEvent(new Event("update"));
}

/**
 * Shows what went wrong, if anything did.
 * @param {Promise<unknown>} work
 * @returns {Promise<boolean>}
 */
async function attempt(work) {
  const error = await work.then(() => "", String);
  update({ error });
  return !error;
}

/** @param {Rust.Action} action */
export function act(action) {
  return attempt(invoke("act", { action }));
}

/** @param {Rust.Change} change */
export function changeSettings(change) {
  return attempt(invoke("change_settings", { change }));
}

export async function readSystem() {
  update({ system: await invoke("system", {}) });
}

/** @param {boolean} on */
export async function setLoginItem(on) {
  await attempt(invoke("set_login_item", { on }));
  await readSystem();
}

export function readHistory() {
  return attempt(invoke("history", {}).then((history) => (state.history = history)));
}

/** @param {Tab} tab */
export function openTab(tab) {
  update({ tab, error: "", answer: null });
  if (tab === "history") readHistory();
  if (tab === "settings") readSystem();
}

let questions = 0;

/** @param {Promise<Rust.Answer | null>} asked */
async function show(asked) {
  const question = ++questions;
  update({ tab: "explain", answer: "asking", error: "" });
  /** @type {Partial<typeof state>} */
  const result = await asked.then(
    (answer) => ({ answer: answer ?? "ended" }),
    (error) => ({ answer: null, error: String(error) }),
  );
  // The user may have moved on.
  if (question !== questions || state.answer !== "asking") return;
  update(result);
  document.querySelector("h1")?.focus();
}

/** @param {Rust.Question} question */
export function ask(question) {
  return show(invoke("ask", { question }));
}

/** @param {Blob} log */
export function diagnose(log) {
  if (log.size > LARGEST_LOG_MIB * 2 ** 20) {
    update({ error: `That log is over ${LARGEST_LOG_MIB} MiB. Use: tfreap explain --log FILE` });
  } else {
    show(log.arrayBuffer().then((bytes) => invoke("diagnose", bytes)));
  }
}

/** @param {string} text */
export async function copy(text) {
  if (!(await attempt(navigator.clipboard.writeText(text)))) return;
  update({ copied: text });
  setTimeout(() => state.copied === text && update({ copied: "" }), 2000);
}
