/** Helpers that give the same results in C, C# and TypeScript: see docs/reference/determinism.md. */
export * as fixed from "./fixed.js";
export type { Fixed } from "./fixed.js";
export { StateHash } from "./hash.js";
export { Random } from "./random.js";
