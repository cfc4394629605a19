// What needs saying whatever the view.

import { act, state, update } from "../app.js";
import { button, clock } from "../controls.js";
import { element } from "../dom.js";

/** @import { Content } from "../elements.js" */
/** @import { Panel, Permission } from "../types.js" */

/** @type {Record<Permission, string>} */
const PERMISSION_NOTES = {
  granted: "",
  denied: "Notifications are off for tfreap in System Settings › Notifications.",
  "no-bundle": "macOS shows notifications only for tfreap.app, and this is the bare program.",
  "no-server": "This desktop runs no notification server, so only the tray icon shows a leftover.",
};

/**
 * @param {Panel} panel
 * @returns {Content}
 */
export function banners(panel) {
  const permission = state.system?.notifications ?? "granted";
  const openSettings = () => act({ action: "open-notification-settings" });
  return element(
    "div.banners",
    { "aria-live": "polite" },
    panel.problems.map((problem) => banner("bad", problem)),
    panel.settings.notifications &&
      banner(
        "",
        PERMISSION_NOTES[permission],
        permission === "denied" && button("Open Settings", openSettings),
      ),
    panel.paused_until &&
      banner(
        "",
        `Paused until ${clock(panel.paused_until, "short")}: no notifications and no automatic clean-up.`,
        button("Resume", () => act({ action: "resume" })),
      ),
    banner(
      "bad",
      state.error,
      button("Dismiss", () => update({ error: "" })),
    ),
  );
}

/**
 * @param {string} tone
 * @param {string} text
 * @param {Content} [control]
 * @returns {Content}
 */
function banner(tone, text, control) {
  return text && element(`div.banner.${tone}`, { key: text }, element("p.grow", {}, text), control);
}
