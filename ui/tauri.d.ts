import type * as Rust from "./types.js";

export type News = { panel: Rust.Panel | null; route: Rust.Route | null };

/** The commands of src-tauri/src/commands.rs: each one's arguments, then its result. */
export type Commands = {
  ready: [Record<string, never>, News];
  act: [{ action: Rust.Action }, null];
  ask: [{ question: Rust.Question }, Rust.Answer | null];
  diagnose: [ArrayBuffer, Rust.Answer];
  history: [Record<string, never>, Rust.HistoryView];
  change_settings: [{ change: Rust.Change }, null];
  system: [Record<string, never>, Rust.System];
  set_login_item: [{ on: boolean }, null];
};

declare global {
  interface Window {
    __TAURI__: {
      core: {
        invoke<Name extends keyof Commands>(name: Name, input: Commands[Name][0]): Promise<Commands[Name][1]>;
      };
    };
  }
  interface WindowEventMap {
    news: CustomEvent<News>;
  }
}
