/** What a game is given and told, against a relay that the test scripts. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { Reader, Writer } from "../dist/wire/bytes.js";
import { PART } from "../dist/wire/datagram.js";
import { readReceipt, STREAM, writePiece } from "../dist/wire/transfer.js";
import { ScriptedRelay } from "./scripted-relay.js";

const ENTRY = { resumed: 199, end: 200 };
const REASON = { noSuchRoom: 7, closed: 10 };

const entry = (kind: number, ...body: number[]) => new Writer().part(kind, Uint8Array.from(body)).finish();
const input = (sequence: number) => entry(0, sequence, 0);

function playing(tickHz: number, playoutMs = 0): ScriptedRelay {
  const relay = new ScriptedRelay(tickHz, { playoutMs });
  relay.welcome();
  relay.play(tickHz);
  return relay;
}

const lastInputs = (relay: ScriptedRelay) => relay.eventsOf("frame").at(-1)?.inputs.map(({ sequence }) => sequence);

test("a copy that lacks its first record is not used, and does not keep the true datagram out", () => {
  const relay = playing(15);
  relay.seal(input(0), input(1), input(2));
  const datagram = relay.framesFrom(15);
  relay.deliver(relay.withoutFirstRecord(datagram), datagram);
  assert.deepEqual(lastInputs(relay), [0, 1, 2]);
});

test("nor does it displace a true record beyond a gap", () => {
  const relay = playing(15);
  relay.seal(input(0), input(1), input(2));
  relay.deliver(relay.withoutFirstRecord(relay.framesFrom(16)), relay.framesFrom(16), relay.framesFrom(15, 16));
  assert.deepEqual(lastInputs(relay), [0, 1, 2]);
});

test("a playout buffer hides late datagrams, also after a pause", () => {
  const relay = playing(30, 300);
  for (let round = 0; round < 2; round++) {
    const first = relay.frames;
    const late = Array.from({ length: 6 }, () => {
      relay.seal();
      const datagram = relay.framesFrom();
      relay.run(1000 / 30);
      return datagram;
    });
    relay.deliver(...late);
    relay.play(30);
    const times = relay.eventsOf("frame").slice(first - 1).map(({ at }) => at);
    assert.ok(Math.max(...times.slice(1).map((at, index) => at - times[index])) < 36);

    relay.run(300);
    relay.seal(entry(ENTRY.resumed));
    relay.deliver(relay.framesFrom());
    relay.play(15);
  }
  assert.equal(relay.client.status, "live");
});

test("inputDelay reaches inputFrame from the game's newest frame, with a buffer and in a stall", () => {
  for (const playoutMs of [0, 100]) {
    const relay = playing(60, playoutMs);
    for (let ms = 0; ms < 200; ms++) {
      const { nextFrame, inputDelay, inputFrame } = relay.client.stats;
      assert.ok(nextFrame - 1 + inputDelay >= inputFrame);
      relay.run(1);
    }
  }
});

test("the relay is told that a late joiner's game is behind until it has taken the frames", () => {
  const relay = new ScriptedRelay(15);
  relay.takesFrames = false;
  for (let frame = 0; frame < 15; frame++) relay.seal();
  relay.welcome();
  relay.deliver(relay.framesFrom(0));
  relay.play(5);
  assert.deepEqual([relay.client.status, relay.isToldBehind], ["catchingUp", true]);
  relay.takesFrames = true;
  relay.play(2);
  assert.deepEqual([relay.client.status, relay.isToldBehind], ["live", false]);
});

test("a late joiner is live within half a second of the relay, though it never empties its queue", () => {
  const relay = new ScriptedRelay(15);
  relay.takesFrames = false;
  for (let frame = 0; frame < 40; frame++) relay.seal();
  relay.welcome();
  relay.deliver(relay.framesFrom(0));
  const { client } = relay;
  while (client.status !== "live") {
    assert.ok(client.stats.progress < 1);
    assert.ok(client.nextEvent());
  }
  assert.deepEqual([relay.frames - client.stats.nextFrame, client.stats.progress], [7, 1]);
  relay.play(6);
  assert.deepEqual([client.status, relay.isToldBehind], ["live", false]);
  relay.play(6);
  assert.deepEqual([client.status, client.stats.progress], ["catchingUp", 0]);
});

test("a client that is close to the relay is not live until all frames have arrived", () => {
  const relay = new ScriptedRelay(15);
  for (let frame = 0; frame < 3; frame++) relay.seal();
  relay.welcome();
  relay.deliver(relay.framesFrom(0, 2));
  assert.equal(relay.client.status, "catchingUp");
  relay.deliver(relay.framesFrom(2));
  assert.equal(relay.client.status, "live");
});

test("a game that stops taking frames is not live, but is waited for until the end has come", () => {
  const relay = playing(15);
  relay.takesFrames = false;
  relay.play(20);
  assert.deepEqual([relay.client.status, relay.isToldBehind], ["catchingUp", false]);
  relay.seal(entry(ENTRY.end, REASON.closed));
  relay.deliver(relay.framesFrom());
  relay.run(100);
  assert.ok(relay.isToldBehind);
});

test("a download keeps its progress across connections", () => {
  const relay = new ScriptedRelay(15);
  const snapshot = { stream: STREAM.snapshot, name: 0, data: new Uint8Array(4000) };
  const piece = (index: number) => relay.notice(new Writer().part(PART.piece, writePiece(snapshot, index)).finish());
  relay.seal();
  relay.welcome(1, snapshot.data.length);
  relay.deliver(piece(0), piece(1));
  relay.run(3000);
  relay.welcome(1, snapshot.data.length);
  assert.equal(readReceipt(new Reader(relay.uplink.get(PART.receipt) ?? assert.fail())).next, 2);
  relay.deliver(piece(2), piece(3));
  assert.equal(relay.eventsOf("snapshot").length, 1);
});

test("a silence is told as it begins, and its end too", () => {
  const relay = playing(15);
  const changes = () => relay.events.map(({ type }) => type).filter((type) => /^(joined|reconnecting)$/.test(type));
  relay.run(300);
  assert.deepEqual(changes(), ["joined"]);
  relay.run(300);
  assert.deepEqual([changes(), relay.client.status], [["joined", "reconnecting"], "reconnecting"]);
  relay.play(1);
  assert.deepEqual([changes(), relay.client.status], [["joined", "reconnecting", "joined"], "live"]);
  assert.equal(relay.client.stats.reconnects, 0);
});

test("after the last frame, a lost CLOSE is made up for by asking", () => {
  const relay = playing(15);
  relay.seal(entry(ENTRY.end, REASON.closed));
  relay.deliver(relay.framesFrom());
  relay.run(600);
  relay.refuse(REASON.noSuchRoom);
  assert.deepEqual(relay.eventsOf("closed").map(({ reason }) => reason), ["closed"]);
  assert.equal(relay.eventsOf("reconnecting").length, 0);
});
