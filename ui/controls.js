// Controls that several views use.

import { setLoginItem, state, update } from "./app.js";
import { element } from "./dom.js";

/** @import { Content, Description, Property } from "./elements.js" */

/**
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {Record<string, Property>} properties
 * @returns {Description}
 */
export function button(text, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, text);
}

/**
 * A row of a form: a label, a note under it, and the control with this id.
 * @param {string} id
 * @param {string} label
 * @param {string} note
 * @param {Content} control
 * @returns {Description}
 */
export function field(id, label, note, control) {
  const text = [element("label", { for: id }, label), note && element("p.note", { id: `${id}-note` }, note)];
  return element("div.row", { key: id }, element("div.grow", {}, text), control);
}

/**
 * It shows what the app says, so a change that failed leaves it as it was.
 * @param {string} id
 * @param {boolean} isOn
 * @param {(on: boolean) => unknown} set
 * @returns {Description}
 */
export function toggle(id, isOn, set) {
  const aria = { role: "switch", "aria-checked": String(isOn), "aria-describedby": `${id}-note` };
  return button("", () => set(!isOn), { id, class: "switch", ...aria });
}

/** @returns {Description} */
export function loginItemField() {
  const item = state.system?.login_item;
  const note = item === "needs-approval" ? "Switched off in System Settings › General › Login Items." : "";
  return field("login-item", "Start at login", note, toggle("login-item", item === "on", setLoginItem));
}

/**
 * The first few of a long list, and a button for the rest.
 * @template Item
 * @param {string} key
 * @param {Item[]} items
 * @param {number} limit
 * @param {(item: Item) => Content} show
 * @returns {Content}
 */
export function abridged(key, items, limit, show) {
  if (items.length <= limit + 1 || state.expanded.has(key)) return items.map(show);
  const expand = () => update({ expanded: state.expanded.add(key) });
  return [items.slice(0, limit).map(show), button(`Show all ${items.length}`, expand, { class: "more" })];
}

/**
 * @param {string} timestamp
 * @param {"short" | "medium"} timeStyle
 * @returns {string}
 */
export function clock(timestamp, timeStyle) {
  const digits = new Date(timestamp).toTimeString();
  return digits.slice(0, timeStyle === "short" ? 5 : 8);
}
