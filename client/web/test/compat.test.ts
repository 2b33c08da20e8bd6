/** The package against the fixtures of tests/compat. */

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

import * as tickrelay from "tickrelay";
import { Replay } from "tickrelay/replay";

import { ticketOf } from "./fuzz/files.js";
import { hex, unhex } from "./session.js";

const FOLDER = new URL("../../../tests/compat/", import.meta.url);
const JOIN_NONCE_OFFSET = 30;
const CHANNELS = ["ordered", "unordered", "latest"];

const field = (bytes: Uint8Array) => hex(bytes) || "-";
const linesOf = (text: string, kind: RegExp) => text.split("\n").filter((line) => kind.test(line));

/** As old_game.c prints them. */
function describeFrame({ number, inputs }: Pick<tickrelay.Frame, "number" | "inputs">): string[] {
  return [`frame ${number}`, ...inputs.map(({ seat, sequence, data }) => `input ${seat} ${sequence} ${field(data)}`)];
}

function describeEntity({ id, owner, values }: tickrelay.Entity): string {
  const { position, hp, title } = values as { position: number[]; hp: number; title: Uint8Array };
  const bytes = [new Uint8Array(Float32Array.from(position).buffer), Uint8Array.of(hp), title];
  return `entity ${id} ${owner} ${bytes.map(field).join(" ")}`;
}

function play(recording: string): { told: string[]; entities: string[] } {
  const [ticket, ...lines] = recording.trim().split("\n");
  const nonce = unhex(lines[0].split(" ")[2]).subarray(JOIN_NONCE_OFFSET);
  const client = new tickrelay.Client(ticket, { random: (size) => nonce.slice(0, size) }, 1000);
  const told = [];
  for (const [microseconds, way, datagram] of lines.map((line) => line.split(" "))) {
    const now = Number(microseconds) / 1000;
    if (way === "down") client.receive(unhex(datagram), now);
    while (client.transmit(now));
    for (let event; (event = client.nextEvent());) {
      if (event.type === "frame") told.push(...describeFrame(event));
      if (event.type !== "message") continue;
      told.push(`message ${event.seat} ${CHANNELS.indexOf(event.channel)} ${event.kind} ${field(event.data)}`);
    }
  }
  return { told, entities: [...client.entities].map(describeEntity) };
}

function ticketWith(ticket: string, change: (binary: Buffer) => Buffer): string {
  return ticketOf(change(Buffer.from(ticket.slice(3), "base64url").subarray(0, -4)));
}

for (const release of readdirSync(FOLDER).filter((name) => /^\d/.test(name))) {
  const read = (name: string) => readFileSync(new URL(`${release}/${name}`, FOLDER));
  const text = (name: string) => read(name).toString();
  const frames = linesOf(text("lockstep.told.txt"), /^(frame|input) /);
  const [ticket] = text("lockstep.listener.wire").split("\n");

  test(`a relay of ${release} is understood`, () => {
    assert.deepEqual(play(text("lockstep.listener.wire")).told, frames);
    const { told, entities } = play(text("state.listener.wire"));
    const messages = (lines: string) => linesOf(lines, /^message /).sort();
    assert.deepEqual(messages(told.join("\n")), messages(text("state.told.txt")));
    const last = new Map(linesOf(text("state.told.txt"), /^entity /).map((line) => [line.split(" ")[1], line]));
    assert.deepEqual(entities.sort(), [...last.values()].filter((line) => !line.endsWith("gone")).sort());
  });

  test(`a replay of ${release} opens whole, and a later version is too new`, async () => {
    const file = read("lockstep.replay");
    const replay = await Replay.open(file);
    assert.deepEqual([...replay.frames()].flatMap(describeFrame), frames);
    assert.ok(replay.complete);
    file.writeUInt32LE(0xffff, "TRREPLAY".length);
    await assert.rejects(Replay.open(file), { code: "too_new", message: /later release/ });
  });

  test(`a ticket of ${release} may be pasted or gain a field, and a later version is too new`, () => {
    const plain = tickrelay.readTicket(ticket);
    assert.deepEqual([plain.room, plain.player, plain.seat], ["dünes", "玩家", 1]);
    assert.deepEqual(tickrelay.readTicket(`\ufeff"${ticket.slice(0, 40)}\r\n\u200b${ticket.slice(40)}"\u00a0`), plain);
    const grown = ticketWith(ticket, (binary) => Buffer.concat([binary, Buffer.of(99, 1, 0)]));
    assert.deepEqual(tickrelay.readTicket(grown), plain);
    const later = ticketWith(ticket, (binary) => binary.fill(0xff, 0, 1));
    assert.throws(() => tickrelay.readTicket(later), { code: "too_new", message: /later release/ });
  });
}
