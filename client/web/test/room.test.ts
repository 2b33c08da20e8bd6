/** What a room does with messages that have no listener, against a forged relay. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test, type TestContext } from "node:test";
import { setImmediate } from "node:timers/promises";
import { Client, type RoomEvent } from "tickrelay";

import { Driver } from "../dist/os/driver.js";
import { Room } from "../dist/room.js";
import { concat, Writer } from "../dist/wire/bytes.js";
import { PART, TYPE } from "../dist/wire/datagram.js";
import { Forger, NONCE } from "./fuzz/forger.js";
import { internals } from "./internals.js";
import { unhex } from "./session.js";

const RECORDING = new URL("../../../tests/compat/0.1/lockstep.listener.wire", import.meta.url);
const SIGNATURE_BYTES = 16;

const message = (kind: number, size = 0) => new Writer().u8(0).u16(1).u8(kind).bytes(new Uint8Array(size));
const held = (kind: number, channel: number) => new Writer().u8(1).u16(1).u8(kind).u32(77).u8(channel);
const lost = () => new Writer().u8(2).u16(0).u8(0);

async function open(context: TestContext) {
  const [ticket, ...lines] = readFileSync(RECORDING, "utf8").trim().split("\n");
  const clock = { now: 1000 };
  const client = new Client(ticket, { random: (size) => NONCE.slice(0, size) }, clock.now);
  const forger = new Forger(client.ticket.seatKey);
  const driver = new Driver(client, () => ({ send: () => undefined, close: () => undefined }), [], () => clock.now);
  context.after(() => client.disconnect());
  async function receive(body: Uint8Array) {
    client.receive(forger.seal(body, internals(client).welcome), clock.now);
    driver.wake();
    await setImmediate();
  }
  await setImmediate();
  const welcome = lines.map((line) => unhex(line.split(" ")[2])).find(([type]) => type === TYPE.welcome);
  assert.ok(welcome);
  await receive(welcome.subarray(0, -SIGNATURE_BYTES));
  const host = internals(client);
  assert.ok(host.welcome);
  const room = new Room(driver, host.welcome);
  room.on("frame", () => undefined);

  const notify = (part: number, body: Writer) =>
    receive(concat(Uint8Array.of(TYPE.notice), new Uint8Array(19), new Writer().part(part, body.finish()).finish()));
  let pieces = 0;
  async function enqueue(...messages: Writer[]) {
    for (const message of messages.map((each) => each.finish())) {
      const piece = new Writer().u32(pieces++).u32(message.length).u8(0).bytes(message);
      await notify(16, new Writer().u32(0).part(0, piece.finish()));
    }
  }
  const told: (number | string)[] = [];
  async function listen(...types: RoomEvent["type"][]) {
    for (const type of types) room.on(type, (event) => told.push("kind" in event ? event.kind : type));
    await setImmediate();
    return told.splice(0);
  }
  return { clock, room, notify, enqueue, listen };
}

test("reliable messages and their loss each wait for a listener", async (context) => {
  const { enqueue, listen } = await open(context);
  await enqueue(message(1), lost(), message(2));
  assert.deepEqual(await listen("message"), [1, 2]);
  await enqueue(message(3));
  assert.deepEqual(await listen("messagesLost"), [3, "messagesLost"]);
});

test("a game that only sends hears of a loss at once", async (context) => {
  const { enqueue, listen } = await open(context);
  await listen("messagesLost");
  await enqueue(message(1), lost());
  assert.deepEqual(await listen(), ["messagesLost"]);
});

test("a game that does not listen takes any number, keeps the first 2 MB, and learns of the rest", async (context) => {
  const { enqueue, listen } = await open(context);
  await listen("messagesLost");
  // Far more than a stream's window, which would stand still if the messages were left in it.
  await enqueue(...Array.from({ length: 2500 }, (_, i) => message(i % 256, 960)));
  assert.deepEqual(await listen(), []);
  assert.deepEqual(await listen("message"), [...Array.from({ length: 2048 }, (_, i) => i % 256), "messagesLost"]);
  await enqueue(message(9));
  assert.deepEqual(await listen(), [9]);
});

test("a message that needs a verdict waits only while it can still get one", async (context) => {
  const { clock, enqueue, listen } = await open(context);
  await enqueue(held(1, 0));
  for (let second = 0; second < 10; second++) {
    clock.now += 1000;
    await enqueue(second === 5 ? held(2, 2) : new Writer().u32(99));
  }
  assert.deepEqual(await listen("message", "messagesLost"), [2, "messagesLost"]);
});

test("waiting messages do not keep `closed` back, and it stays the last event", async (context) => {
  const { room, notify, enqueue, listen } = await open(context);
  await enqueue(message(1), lost());
  await notify(PART.close, new Writer().u8(1));
  await room.closed;
  assert.deepEqual(await listen("message", "messagesLost"), []);
});
