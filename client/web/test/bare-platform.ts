/** The package as a mini-game has it: one script, with no global but the language's own and two timers. */

import { buildSync } from "esbuild";
import { randomBytes } from "node:crypto";
import { fileURLToPath } from "node:url";
import { runInNewContext } from "node:vm";
import type * as Package from "tickrelay";

export function loadOnBarePlatform(minTimerMs = 0): typeof Package {
  const { outputFiles: [script] } = buildSync({
    entryPoints: [fileURLToPath(new URL("../dist/index.js", import.meta.url))],
    bundle: true, minify: true, write: false, platform: "browser", globalName: "tickrelay",
  });
  const globals = {
    setTimeout: (action: () => void, ms: number) => setTimeout(action, Math.max(ms, minTimerMs)),
    clearTimeout,
  };
  const contextCodeGeneration = { strings: false, wasm: false };
  const loaded = runInNewContext(`${script.text}; tickrelay`, globals, { contextCodeGeneration }) as typeof Package;
  return { ...loaded, join: (ticket, options) => loaded.join(ticket, { ...options, random: randomBytes }) };
}
