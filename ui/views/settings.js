// The settings file as a form. Each change is written at once.

import { act, changeSettings } from "../app.js";
import { button, field, loginItemField, toggle } from "../controls.js";
import { element } from "../dom.js";

/** @import { Content } from "../elements.js" */
/** @import { Panel, Settings } from "../types.js" */

const TYPED_AS_IS = { spellcheck: "false", autocapitalize: "off", autocorrect: "off" };

/**
 * @param {Panel} panel
 * @returns {Content}
 */
export function view({ settings, settings_path, paused_until }) {
  const pause = button("Pause for an hour", () => act({ action: "pause" }), {
    disabled: paused_until !== null,
  });
  return [
    element(
      "section.group",
      {},
      loginItemField(),
      switchField(settings, "notifications", "Notify me of leftovers", ""),
      field(
        "pause",
        "Take a break",
        "No notifications and no automatic clean-up. The icon still shows leftovers.",
        pause,
      ),
    ),
    element(
      "section.group",
      {},
      switchField(
        settings,
        "auto_kill",
        "Clean up automatically",
        "Only proven orphans, and never a Packer plugin.",
      ),
      durationField(settings, "grace", "Grace period", "How long a proven orphan is left alone first."),
      durationField(settings, "interval", "Look every", "The death of a known Terraform is noticed at once."),
    ),
    list(
      settings,
      "ignored_projects",
      "Ignored projects",
      "Leftovers in or below these folders are left alone.",
      "~/infra/dev",
    ),
    list(
      settings,
      "ignored_names",
      "Ignored names",
      "Leftovers with these names are left alone.",
      "hashicorp/tunnel",
    ),
    list(
      settings,
      "extra_names",
      "Extra names",
      "Other programs to watch. They count as orphaned only on proof.",
      "my-plugin-*",
    ),
    element("p.note", {}, `Kept in ${settings_path}`),
  ];
}

/**
 * @param {Settings} settings
 * @param {"notifications" | "auto_kill"} key
 * @param {string} label
 * @param {string} note
 * @returns {Content}
 */
function switchField(settings, key, label, note) {
  return field(
    key,
    label,
    note,
    toggle(key, settings[key], (on) => changeSettings({ change: "switch", key, on })),
  );
}

/**
 * @param {Settings} settings
 * @param {"grace" | "interval"} key
 * @param {string} label
 * @param {string} note
 * @returns {Content}
 */
function durationField(settings, key, label, note) {
  /** @param {Event & {currentTarget: HTMLInputElement}} event */
  const onchange = async ({ currentTarget: input }) => {
    if (!(await changeSettings({ change: "duration", key, value: input.value }))) input.value = settings[key];
  };
  const properties = {
    id: key,
    value: settings[key],
    onchange,
    "aria-describedby": `${key}-note`,
    ...TYPED_AS_IS,
  };
  return field(key, label, note, element("input.duration", properties));
}

/**
 * @param {Settings} settings
 * @param {"ignored_projects" | "ignored_names" | "extra_names"} key
 * @param {string} label
 * @param {string} note
 * @param {string} placeholder
 * @returns {Content}
 */
function list(settings, key, label, note, placeholder) {
  /** @param {Event & {currentTarget: HTMLFormElement}} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    const form = event.currentTarget;
    const entry = String(new FormData(form).get("entry")).trim();
    if (entry && (await changeSettings({ change: "add", key, entry }))) form.reset();
  };
  /** @param {string} entry */
  const row = (entry) => {
    const remove = () => changeSettings({ change: "remove", key, entry });
    return element(
      "div.row",
      { key: entry },
      element("code.grow", {}, entry),
      button("Remove", remove, { "aria-label": `Remove ${entry}` }),
    );
  };
  const input = element("input", {
    id: key,
    name: "entry",
    placeholder,
    "aria-describedby": `${key}-note`,
    ...TYPED_AS_IS,
  });
  const add = element("button", { "aria-label": `Add to ${label}` }, "Add");
  return element(
    "form.group",
    { key, onsubmit },
    field(key, label, note, [input, add]),
    settings[key].map(row),
  );
}
