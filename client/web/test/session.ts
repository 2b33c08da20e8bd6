/** A stand-in for the client, to drive the channels or a replica part by part. */

import { readFileSync } from "node:fs";

import type { Extension, ExtensionHost } from "../dist/base/extension.js";
import { SendQueue } from "../dist/base/send-queue.js";
import { Reader, Writer } from "../dist/wire/bytes.js";
import type { Welcome } from "../dist/wire/handshake.js";

const PARTS_BYTES = 1172;

export const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");
export const unhex = (digits: string) => new Uint8Array(Buffer.from(digits, "hex"));

export function vectorsOf(section: string): unknown {
  const path = new URL("../../../docs/reference/protocol-vectors.json", import.meta.url);
  return (JSON.parse(readFileSync(path, "utf8")) as Record<string, unknown>)[section];
}

export class FakeSession implements ExtensionHost {
  wantsTicks = () => false;
  isHidden = () => false;
  seat = 3;
  now = 1000;
  welcome = { role: "authority", stateRoom: true, tickHz: 20, era: 0, patienceMs: 60_000, nextInput: 0 } as Welcome;
  link = undefined;
  isOver = false;
  inputs = new SendQueue(0x7fff);
  reports = new SendQueue(127);

  checkMaySend(): void {
    // The client's own check is tested against a relay.
  }

  wake(): void {
    // The tests ask for deadlines themselves.
  }
}

export function give(extension: Extension, parts: Uint8Array, arrival = {}): void {
  for (const { kind, body } of new Reader(parts).parts()) {
    extension.takePart(kind, new Reader(body), { newest: true, nextInput: 0, ...arrival });
  }
}

export function written(extension: Extension, withTick = true): Uint8Array {
  const parts = new Writer(PARTS_BYTES);
  extension.write(parts, withTick);
  return parts.finish();
}

export function eventsOf<Event>(extension: { nextEvent(): Event | undefined }): Event[] {
  const events = [];
  for (let event; (event = extension.nextEvent());) events.push(event);
  return events;
}
