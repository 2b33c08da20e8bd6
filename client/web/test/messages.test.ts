import assert from "node:assert/strict";
import { test } from "node:test";

import { MessageReceiver } from "../dist/messages/receiver.js";
import type { Audience } from "../dist/messages/headers.js";
import { CHANNELS } from "../dist/wire/names.js";
import { Channels } from "../dist/messages/channels.js";
import { Messages } from "../dist/messages/messages.js";
import { MessageSender } from "../dist/messages/sender.js";
import { Reader, Writer } from "../dist/wire/bytes.js";
import { eventsOf, FakeSession, give, hex, unhex, vectorsOf, written } from "./session.js";

interface Shown { channel: number; kind: number; data: string; held?: number }
const vectors = vectorsOf("mail") as {
  sent: (Shown & { to: number; seats: number[]; at_once?: boolean; approved: boolean; part: string })[];
  received: { part: string; message?: Shown; lost?: boolean; answer: string }[];
};

function open() {
  const session = new FakeSession();
  const channels = new Channels(session);
  channels.connect();
  return { session, channels, messages: new Messages(session, channels) };
}

function mailPart(edition: number, ...items: [number, Writer][]): Uint8Array {
  const body = items.reduce((all, [kind, item]) => all.part(kind, item.finish()), new Writer().u32(edition));
  return new Writer().part(16, body.finish()).finish();
}

function itemsIn(parts: Uint8Array) {
  return [...new Reader(parts).parts()].flatMap(({ body }) => [...new Reader(body.subarray(4)).parts()]);
}

/** The number of each piece of stream 0, and the kind of its message. */
function piecesIn(parts: Uint8Array) {
  return itemsIn(parts).filter(({ kind }) => kind === 0).map(({ body }) => [body[0], body[11]]);
}

test("the vectors of messages sent", () => {
  const { channels, messages } = open();
  for (const step of vectors.sent) {
    const to = (["everyone", step.seats, "host", "authority", "nearby"] as Audience[])[step.to];
    if (step.held) messages.judge(step.held, step.approved);
    else messages.send(step.kind, unhex(step.data), { channel: CHANNELS[step.channel], to, atOnce: step.at_once });
    assert.equal(hex(written(channels)), step.part);
  }
});

test("the vectors of messages received", () => {
  const { channels } = open();
  for (const { part, message, lost, answer } of vectors.received) {
    give(channels, unhex(part));
    const shown = message && { ...message, channel: CHANNELS[message.channel], data: unhex(message.data) };
    const event = { type: lost ? "messagesLost" : "message", ...shown };
    assert.deepEqual(eventsOf(channels), shown || lost ? [event] : []);
    assert.equal(hex(written(channels)), answer);
  }
});

for (const ordered of [true, false]) {
  test(`an ${ordered ? "" : "un"}ordered stream survives loss, repeats, disorder and the wrap of its numbers`, () => {
    let seed = 7;
    const random = () => (seed = seed * 48271 % 0x7fffffff) / 0x7fffffff;
    const sender = new MessageSender(0, 2 ** 32 - 100);
    const receiver = new MessageReceiver(ordered, 2 ** 32 - 100);
    const sizes = [1, 1024, 1025, 73733, 30, 2048];
    const messages = Array.from({ length: 60 }, (_, i) => hex(new Uint8Array(sizes[i % 6]).map(() => random() * 256)));
    const waiting = [...messages];
    const delivered: string[] = [];
    const link: (() => void)[] = [];
    for (let now = 0; waiting.length > 0 || !sender.isEmpty; now++) {
      assert.ok(now < 100_000, "the stream stands still");
      while (waiting.length > 0 && sender.push(unhex(waiting[0]))) waiting.shift();
      const items = new Writer(1165);
      for (const bulk of ["small", "large"] as const) sender.write(items, bulk, now, 50);
      for (const { body } of new Reader(items.finish()).parts()) {
        link.push(() => {
          receiver.takePiece(new Reader(body));
          for (let message; (message = receiver.takeMessage());) delivered.push(hex(message));
          const receipt = receiver.receipt();
          link.push(() => assert.ok(sender.takeReceipt(new Reader(receipt), false)));
        });
      }
      for (const arrive of link.splice(random() * link.length, 2)) {
        for (let copies = Math.floor(random() * 3); copies > 0; copies--) arrive();
      }
    }
    if (ordered) assert.deepEqual(delivered, messages);
    else assert.notDeepEqual(delivered, messages);
    assert.deepEqual(delivered.sort(), messages.sort());
  });
}

test("pieces that cannot be placed are ignored", () => {
  const stream = new MessageReceiver(true);
  for (const [number, size, index, bytes] of [[256, 1, 0, 1], [0, 0, 0, 0], [0, 5, 0, 4], [0, 1025, 1, 1],
    [0, 73734, 0, 1024], [1, 1024, 1, 0], [2 ** 32 - 1, 1, 0, 1]]) {
    stream.takePiece(new Reader(new Writer().u32(number).u32(size).u8(index).bytes(new Uint8Array(bytes)).finish()));
  }
  assert.equal(hex(stream.receipt()), "00000000");
});

test("a message is acknowledged in full only once the game has taken it", () => {
  const { channels } = open();
  give(channels, unhex(vectors.received[0].part));
  assert.equal(hex(itemsIn(written(channels))[0].body), "0000000001");
  eventsOf(channels);
  assert.equal(hex(itemsIn(written(channels))[0].body), "01000000");
});

test("a message waits for the tick unless it is to go at once, and is repeated later", () => {
  const { session, channels, messages } = open();
  messages.send(1, "a");
  assert.equal(channels.deadline(), Infinity);
  messages.send(2, "b", { atOnce: true });
  assert.deepEqual(piecesIn(written(channels, false)), [[0, 1], [1, 2]]);
  assert.deepEqual(piecesIn(written(channels)), []);
  session.now = channels.deadline();
  assert.deepEqual(piecesIn(written(channels, false)), [[0, 1], [1, 2]]);
});

test("a piece that has arrived is repeated only as a reminder, or on a new connection", () => {
  const { session, channels, messages } = open();
  for (const kind of [1, 2]) messages.send(kind, "");
  written(channels);
  give(channels, mailPart(0, [3, new Writer().u32(0).u8(0b11)]));
  session.now += 400;
  assert.deepEqual(piecesIn(written(channels)), []);
  session.now += 400;
  assert.deepEqual(piecesIn(written(channels)), [[0, 1]]);
  channels.connect();
  assert.deepEqual(piecesIn(written(channels, false)), [[0, 1], [1, 2]]);
});

test("a queue is bounded, and a full one holds up no other channel", () => {
  const { channels, messages } = open();
  const accepted = Array.from({ length: 5 }, () => messages.send(1, new Uint8Array(65536)));
  assert.deepEqual(accepted, [true, true, true, true, false]);
  let datagrams = 0;
  while (written(channels).length > 0) datagrams++;
  assert.ok(datagrams > 1 && datagrams <= 48);
  assert.ok(messages.send(1, "small", { channel: "unordered" }));
  for (const text of ["old", "new"]) messages.send(1, text, { channel: "latest" });
  const sent = itemsIn(written(channels)).map(({ kind, body }) => `${kind} ${Buffer.from(body.slice(-3)).toString()}`);
  assert.deepEqual(sent.sort(), ["1 all", "2 new"]);
});

test("a new edition drops what may have been delivered, but nothing on the first connection", () => {
  const { channels, messages } = open();
  messages.send(1, "");
  written(channels);
  give(channels, mailPart(5));
  assert.deepEqual(piecesIn(written(channels)), [[0, 1]]);
  messages.send(2, "");
  channels.connect();
  give(channels, mailPart(6));
  assert.deepEqual(piecesIn(written(channels)), [[0, 2]]);
  assert.deepEqual(eventsOf(channels), [{ type: "messagesLost" }]);
});

const RECOVERY: [number, Writer] = [6, new Writer()];
const kindsIn = (parts: Uint8Array) => itemsIn(parts).map(({ kind }) => kind);

for (const stage of ["unsent", "sent", "acknowledged", "delivered"]) {
  const isLost = stage === "sent" || stage === "acknowledged";
  test(`a crash ${isLost ? "is" : "is not"} told as a loss when the last message is ${stage}`, () => {
    const { session, channels, messages } = open();
    messages.send(1, "");
    if (stage !== "unsent") written(channels);
    if (stage === "acknowledged" || stage === "delivered") {
      give(channels, mailPart(0, [3, new Writer().u32(1)]));
      session.now = channels.deadline();
      assert.deepEqual(kindsIn(written(channels, false)), [7]);
    }
    if (stage === "delivered") {
      give(channels, mailPart(0, [8, new Writer().u32(1).u32(0)]));
      assert.equal(channels.deadline(), Infinity);
    }
    // A second crash, before the first one's relay has said anything, changes nothing.
    for (const edition of [5, 7]) {
      channels.connect();
      give(channels, mailPart(edition, RECOVERY));
      assert.deepEqual(eventsOf(channels), isLost ? [{ type: "messagesLost" }] : []);
      if (stage !== "unsent" || edition === 7) assert.equal(kindsIn(written(channels))[0] === 6, !isLost);
    }
  });
}

test("a receipt that cannot be true is answered with START_OVER", () => {
  const { channels } = open();
  const back = mailPart(0, [3, new Writer().u32(-1)]);
  give(channels, back, { newest: false });
  assert.deepEqual(itemsIn(written(channels)), []);
  for (const receipt of [back, mailPart(0, [4, new Writer().u32(1)])]) {
    give(channels, receipt);
    assert.deepEqual(itemsIn(written(channels, false)).map(({ kind }) => kind), [5]);
  }
});

test("players are reported 16 in a row, and then one a second", () => {
  const { session, messages } = open();
  const accepted = () => Array.from({ length: 20 }).filter(() => messages.reportPlayer(1, "rude")).length;
  assert.equal(accepted(), 16);
  session.now += 1000;
  assert.equal(accepted(), 1);
});

test("a wrong call names its cause, and queues nothing", () => {
  const { session, channels, messages } = open();
  session.welcome = { ...session.welcome, role: "player", stateRoom: false };
  const crowd = [...Array(33).keys()];
  const calls: [() => unknown, string, RegExp][] = [
    [() => messages.send(256, ""), "invalid", /kind: 256/],
    [() => messages.send(1, [1] as never), "invalid", /typed array/],
    [() => messages.send(1, new Uint8Array(65537)), "too_large", /65536/],
    [() => messages.send(1, new Uint8Array(1025), { channel: "latest" }), "too_large", /1024/],
    [() => messages.send(1, "", { channel: "latest", to: crowd }), "too_large", /32/],
    [() => messages.send(1, "", { channel: "fast" as never }), "invalid", /"fast"/],
    [() => messages.send(1, "", { to: 2 as never }), "invalid", /list of seats/],
    [() => messages.send(1, "", { to: [] }), "invalid", /empty/],
    [() => messages.send(1, "", { to: [4096] }), "invalid", /seat: 4096/],
    [() => messages.send(1, "", { to: "host" }), "not_allowed", /state room/],
    [() => messages.judge(1, true), "not_allowed", /authority/],
    [() => messages.reportPlayer(1, "x".repeat(257)), "too_large", /256/],
  ];
  for (const [call, code, message] of calls) assert.throws(call, { code, message });
  session.isOver = true;
  assert.equal(messages.send(1, "too late"), false);
  assert.ok(channels.isFlushed());
});
