/** The package as a mini-game has it: loose-build.ts's script, with no global but the language's own and two timers. */

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import type * as Package from "tickrelay";

type Loaded = typeof Package & { joinInWeChat: typeof Package.join };

export function loadOnBarePlatform(minTimerMs = 0, moreGlobals = {}): Loaded {
  const script = readFileSync(new URL("loose.js", import.meta.url), "utf8");
  const globals = {
    setTimeout: (action: () => void, ms: number) => setTimeout(action, Math.max(ms, minTimerMs)),
    clearTimeout,
    ...moreGlobals,
  };
  const contextCodeGeneration = { strings: false, wasm: false };
  const loaded = runInNewContext(`${script}; tickrelay`, globals, { contextCodeGeneration }) as Loaded;
  return { ...loaded, join: (ticket, options) => loaded.join(ticket, { ...options, random: randomBytes }) };
}
