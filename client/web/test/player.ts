/**
 * A player for tests/e2e/test_web.py: `node player.js TICKET OPTIONS`. It answers each line of JSON, a command's
 * name and its arguments, with one. Its game is a running hash of all frames.
 */

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { decodeText, type Frame, join, type Resume, type TickrelayError } from "tickrelay";
import { Replay } from "tickrelay/replay";
import { loadOnBarePlatform } from "./bare-platform.js";
import { hostileTransport, nodeWebSocketTransport, roam, roamingTransport } from "./transports.js";
import { wx } from "./wechat-stand-in.js";

interface Options {
  via?: "gateway" | "hostile" | "bare" | "wechat";
  state?: string;
  snapshotBytes?: number;
  resume?: Resume;
  playoutMs?: number;
  timeoutMs?: number;
  gateways?: string[];
  /** Timers fire this late, as in a background tab. */
  throttleMs?: number;
}

const [ticket, optionsText] = process.argv.slice(2);
const options = JSON.parse(optionsText) as Options;
const STATE_BYTES = 32;
const { snapshotBytes = STATE_BYTES } = options;

let state = options.state ? Buffer.from(options.state, "hex") : Buffer.alloc(STATE_BYTES);
let frames: { number: number; state: string; fingerprint: string; at: number }[] = [];
let entries: object[] = [];
const events: object[] = [];

function enter() {
  const { via, throttleMs } = options;
  if (via === "wechat") return loadOnBarePlatform(0, { wx }).joinInWeChat(ticket);
  const transports = { gateway: nodeWebSocketTransport, hostile: hostileTransport, bare: roamingTransport };
  const joinHere = via === "bare" ? loadOnBarePlatform(throttleMs).join : join;
  return joinHere(ticket, { ...options, transport: via && transports[via] });
}

const room = await enter().catch((error: unknown) => {
  const { code, message } = error as TickrelayError;
  console.log(JSON.stringify({ code, message }));
  process.exit();
});

function simulate({ number, entries: found, fingerprint }: Frame): void {
  const readable = found.map((entry) => "data" in entry ? { ...entry, data: decodeText(entry.data) } : entry);
  state = createHash("sha256").update(state).update(JSON.stringify([number, readable])).digest();
  room.reportHash(number, state.readBigUInt64LE());
  for (const entry of found) {
    if (entry.type === "snapshotWanted") room.offerSnapshot(number, Buffer.alloc(snapshotBytes, state));
    if (entry.type === "desync") room.sendLog(entry.frame, `${room.player}'s log `.repeat(500));
    if (entry.type === "end") room.reportResult("ann won");
  }
  frames.push({ number, state: state.toString("hex"), fingerprint, at: performance.now() });
  entries.push(...readable.map((entry) => ({ ...entry, in_frame: number })));
}

room.on("frame", simulate);
room.on("snapshot", (snapshot) => {
  state = Buffer.from(snapshot.state.subarray(-STATE_BYTES));
  events.push({ type: "snapshot", frame: snapshot.frame, size: snapshot.state.length });
});
room.on("forked", () => {
  state = Buffer.alloc(STATE_BYTES);
  frames = [];
  entries = [];
});
for (const type of ["forked", "progress", "waiting", "reconnecting", "joined", "closed"] as const) {
  room.on(type, (event) => events.push(event));
}

async function readReplay(path: string, bytesCut: number) {
  const file = readFileSync(path);
  const replay = await Replay.open(file.subarray(0, file.length - bytesCut));
  const inputs = [...replay.frames()].flatMap((frame) => frame.inputs.map(({ data }) => decodeText(data)));
  return { room: replay.room, inputs, complete: replay.complete, damaged: replay.damaged };
}

const commands: Record<string, (...parameters: never[]) => unknown> = {
  last: () => frames.at(-1) ?? { number: -1 },
  frames: () => frames,
  entries: () => entries,
  events: () => events,
  carrier: () => room.carrier,
  stats: () => ({ ...room.stats, status: room.status }),
  send: (texts: string[], frame?: number) => texts.map((text) => room.sendInput(text, { frame })),
  corrupt: () => void state.reverse(),
  stall: (ms: number) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms),
  roam,
  readReplay,
  reload: () => room.reload(),
  leave: () => room.leave(),
};

console.log(JSON.stringify({ seat: room.seat, role: room.role }));
for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...parameters] = JSON.parse(line) as [string, ...never[]];
  try {
    console.log(JSON.stringify(await commands[name](...parameters) ?? null));
  } catch (error) {
    console.log(JSON.stringify({ code: (error as TickrelayError).code }));
  }
}
room.disconnect();
