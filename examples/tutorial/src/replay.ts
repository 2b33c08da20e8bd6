/** Prints the world after a frame: tickrelay replay export FILE | node dist/replay.js FRAME */
import { readFileSync } from "node:fs";
import { type Entry, Session } from "tickrelay";
import { Coins } from "./game.js";

function hexToBytes(key: string, value: unknown): unknown {
  return key === "data" || key === "seed" ? Buffer.from(value as string, "hex") : value;
}

function stateAfter(wanted: number, lines: string[]): Uint8Array | undefined {
  const session = new Session(undefined, new Coins(() => 0));
  for (const [index, line] of lines.entries()) {
    const { frame, entries } = JSON.parse(line, hexToBytes) as { frame: number; entries: Entry[] };
    if (frame !== index) break;
    session.play({ number: frame, entries });
    if (frame === wanted) return session.confirmedState;
  }
  return undefined;
}

const state = stateAfter(Number(process.argv[2]), readFileSync(0, "utf8").split("\n").filter(Boolean));
if (state) {
  process.stdout.write(state);
} else {
  console.error(`the replay does not have every frame from 0 to ${process.argv[2]}`);
  process.exitCode = 1;
}
