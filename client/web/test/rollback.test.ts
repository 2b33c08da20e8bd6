/** A session, without a room and on a scripted relay. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { type Entry, type Game, Session, type SessionOptions, type Step } from "tickrelay";

import { concat, Writer } from "../dist/wire/bytes.js";
import { PART } from "../dist/wire/datagram.js";
import { internals } from "./internals.js";
import { ScriptedRelay } from "./scripted-relay.js";

const TICK_HZ = 50;
const TICK_MS = 1000 / TICK_HZ;
const OTHER = 7;

/** Its state is the sum of all inputs. */
class Sum implements Game {
  readonly inputBytes = 1;
  readonly steps: Step[] = [];
  readonly asked: number[] = [];
  sum = 0;
  keys = 0;
  sounds = 0;

  save = () => Uint8Array.of(9, this.sum);
  load = (state: Uint8Array) => void (this.sum = state[1]);

  step(step: Step): void {
    this.steps.push(step);
    for (const { data } of step.inputs) this.sum = (this.sum + data[0]) & 0xff;
    if (step.once("tick")) this.sounds++;
  }

  input(frame: number): Uint8Array {
    this.asked.push(frame);
    return Uint8Array.of(this.keys);
  }
}

function playLocally(game: Game, frames: number): Session {
  const session = new Session(undefined, game, { syncTest: true, maxPrediction: 6 });
  for (let frame = 0; frame < frames; frame++) session.playLocal(2);
  return session;
}

const joined = (seat: number) => new Writer().part(194, new Writer().u16(seat).finish()).finish();
const input = (seat: number, sequence: number, keys: number) =>
  new Writer().part(seat, new Writer().u16(sequence).u8(keys).finish()).finish();

/** The game draws every 5 ms. The relay leaves its inputs out, so they all count as late. */
class Fixture {
  readonly relay = new ScriptedRelay(TICK_HZ);
  readonly game = new Sum();
  readonly session: Session;
  updateAsRoom: (() => void) | undefined;

  constructor(options: SessionOptions) {
    const { relay } = this;
    relay.takesFrames = false;
    relay.roundTripMs = 40;
    relay.welcome();
    const attachSession = (update: () => void) => {
      this.updateAsRoom = update;
      return { client: relay.client, now: () => relay.now };
    };
    this.session = new Session({ attachSession }, this.game, options);
    this.tick(concat(joined(relay.client.seat), joined(OTHER)));
    for (let frame = 0; frame < 100; frame++) this.tick();
  }

  draw(ms: number): void {
    for (let left = ms; left > 0; left -= 5) {
      this.session.update();
      this.relay.run(5);
    }
  }

  tick(...entries: Uint8Array[]): void {
    this.relay.seal(...entries);
    this.relay.deliver(this.relay.framesFrom());
    this.draw(TICK_MS);
  }
}

test("a sound game is rolled back at each frame of a sync test, and heard once", () => {
  const game = Object.assign(new Sum(), { keys: 3 });
  const { info } = playLocally(game, 40);
  assert.deepEqual([info.rollbacks, info.deepestRollback, game.sounds, game.sum], [40, 6, 40, 240]);
});

test("a sync test names the frame and the byte that depend on unsaved state", () => {
  let unsaved = 0;
  class Leaky extends Sum {
    override step(step: Step): void {
      if (step.frame === 17) this.sum += unsaved++;
    }
  }
  assert.throws(() => playLocally(new Leaky(), 40), { code: "out_of_sync", message: /frame 17 .* byte 1 / });
});

test("a log gives one input for each who is there", () => {
  const game = new Sum();
  const session = new Session(undefined, game, { syncTest: true, maxPrediction: 6 });
  const play = (entry: Entry) => {
    session.play({ number: session.info.frames, entries: [entry] });
    return game.steps[game.steps.length - 1].inputs.map(({ seat, data }) => `${seat}:${data.join()}`).join(" ");
  };
  assert.equal(play({ type: "joined", seat: 2 }), "2:0");
  assert.equal(play({ type: "input", seat: 2, sequence: 0, data: Uint8Array.of(5, 6) }), "2:5");
  assert.equal(play({ type: "joined", seat: 0 }), "0:0 2:5");
  assert.equal(play({ type: "away", seat: 2 }), "0:0 2:0");
  assert.equal(play({ type: "left", seat: 0, reason: "quit" }), "2:0");
  assert.throws(() => session.play({ number: 99, entries: [] }), { code: "invalid" });
  assert.throws(() => session.update(), { code: "not_allowed" });
  assert.throws(() => new Session(undefined, game, { maxPrediction: 65 }), /maxPrediction/);
});

test("an own input is stepped within a tick, before the relay has it, and each frame is asked for once", () => {
  const fixture = new Fixture({ maxPrediction: 8 });
  const { game, session } = fixture;
  game.keys = 1;
  fixture.tick();
  assert.ok(game.sum > 0 && session.confirmedState[1] === 0);
  const steady = game.asked.slice(-50);
  assert.deepEqual(steady, steady.map((_, i) => steady[0] + i));
  assert.ok(session.info.lateInputs > 50);
});

test("a wrong prediction is rolled back, and its sounds are not played again", () => {
  const fixture = new Fixture({ maxPrediction: 8 });
  const { game, session } = fixture;
  const before = { ...session.info, sounds: game.sounds };
  fixture.tick(input(OTHER, 0, 1));
  for (let frame = 0; frame < 9; frame++) fixture.tick();
  const { rollbacks, frames, confirmedFrames } = session.info;
  assert.equal(rollbacks, before.rollbacks + 1);
  assert.equal(session.confirmedState[1], 10);
  assert.equal(game.sum, 10 + frames - confirmedFrames);
  assert.equal(game.sounds - before.sounds, frames - before.frames);
});

test("a preview that comes in time spares the rollback", () => {
  const fixture = new Fixture({ maxPrediction: 8 });
  const { relay, session } = fixture;
  const { rollbacks, frames } = session.info;
  assert.ok(frames > relay.frames);
  const preview = new Writer().u8(OTHER).u16(0).u32(frames).bytes(input(OTHER, 0, 1)).finish();
  relay.deliver(relay.notice(new Writer().part(PART.preview, preview).finish()));
  while (relay.frames < frames) fixture.tick();
  fixture.tick(input(OTHER, 0, 1));
  assert.deepEqual([session.info.rollbacks, session.confirmedState[1]], [rollbacks, 1]);
});

test("plain lockstep steps each frame once, and prediction stops at its limit", () => {
  const plain = new Fixture({});
  assert.deepEqual(plain.game.steps.map(({ frame }) => frame), Array.from({ length: 101 }, (_, frame) => frame));
  assert.ok(plain.game.steps.every(({ inputs }) => inputs.every(({ confirmed }) => confirmed)));

  const predicting = new Fixture({ maxPrediction: 5 });
  predicting.draw(1000);
  assert.equal(predicting.session.info.frames, 101 + 5);
});

test("a game that throws is taken out of its room", () => {
  const fixture = new Fixture({});
  fixture.game.step = () => assert.fail("a bug in the game");
  assert.throws(() => fixture.tick(), /a bug in the game/);
  assert.throws(() => fixture.session.confirmedState, /a bug in the game/);
  assert.equal(internals(fixture.relay.client).isOver, true);
});

test("an error in the room's own update waits for the game", () => {
  const { game, relay, session, updateAsRoom } = new Fixture({});
  game.step = () => assert.fail("a bug in the game");
  relay.play(2);
  assert.doesNotThrow(() => updateAsRoom?.());
  assert.match(String(session.error), /a bug in the game/);
  assert.throws(() => session.update(), /a bug in the game/);
});

test("a tie is no cause to load the next snapshot, and being outvoted is", () => {
  const reloads = [1, 0].map((tie) => {
    const fixture = new Fixture({});
    const seats = Uint8Array.of(fixture.relay.client.seat);
    fixture.tick(new Writer().part(204, new Writer().u32(100).u8(tie).sized(seats).finish()).finish());
    fixture.tick(new Writer().part(203, new Writer().u32(101).finish()).finish());
    return fixture.session.info.reloads;
  });
  assert.deepEqual(reloads, [0, 1]);
});
