import assert from "node:assert/strict";
import { test } from "node:test";
import { fixed, Session } from "tickrelay";
import { newPilot } from "../src/bots/pilot.js";
import { poseOf, toSpot } from "../src/page/motion.js";
import { Comets } from "../src/simulation/game.js";
import { decodeInput, encodeInput } from "../src/simulation/input.js";
import { arrive, goAway, step } from "../src/simulation/rules.js";
import { loadWorld, saveWorld } from "../src/simulation/snapshot.js";
import {
  ARENA_RADIUS, CENTRE, SEATS, SNAPSHOT_KB, START_MASS, isWithin, newWorld, type World,
} from "../src/simulation/world.js";

function worldOf(players: number): World {
  const world = newWorld(Uint8Array.from({ length: 16 }, (_, i) => i + 1));
  for (let seat = 0; seat < players; seat++) arrive(world, seat);
  step(world);
  return world;
}

test("a full room passes the sync test, and tells of each burst once", () => {
  const bursts: string[] = [];
  const game = new Comets({
    steer: newPilot(),
    watch(world, happenings) {
      for (const { type, seat } of happenings) if (type === "burst") bursts.push(`${world.frame} ${seat}`);
    },
  });
  const session = new Session(undefined, game, { syncTest: true, maxPrediction: 1 });
  for (let frame = 0; frame < 400; frame++) session.playLocal(SEATS);
  assert.deepEqual(loadWorld(session.confirmedState), game.world);
  assert.ok(bursts.length > 0);
  assert.deepEqual(bursts, [...new Set(bursts)]);
});

test("a room full of the longest tails, all shedding dust, fits a snapshot", () => {
  const world = worldOf(SEATS);
  for (const comet of world.comets) Object.assign(comet, { mass: 100_000, boost: true, shield: 1000 });
  for (let frame = 0; frame < 300; frame++) {
    step(world);
    assert.ok(saveWorld(world).length <= SNAPSHOT_KB * 1024);
  }
});

test("a comet turns in the very next picture, towards where the next step puts it", () => {
  const world = worldOf(1);
  const [comet] = world.comets;
  const input = { course: comet.heading + fixed.HALF / 2, boost: false };
  const headAt = (fraction: number, steering?: typeof input) => poseOf(comet, fraction, steering).tail[0];
  assert.notDeepEqual(headAt(0.25, input), headAt(0.25));
  const drawn = headAt(1, input);
  Object.assign(comet, input);
  step(world);
  assert.deepEqual(toSpot(comet.tail[0]), drawn);
});

test("a head-on crash bursts both comets", () => {
  const world = worldOf(2);
  for (const [i, comet] of world.comets.entries()) {
    const heading = i * fixed.HALF;
    Object.assign(comet, { mass: 99, shield: 0, heading, course: heading, tail: [{ x: fixed.fromInt(20 * i), y: 0 }] });
  }
  step(world);
  assert.deepEqual(world.comets.map(({ mass, tail }) => [mass, tail]), [[START_MASS, []], [START_MASS, []]]);
});

test("the rim turns a comet back", () => {
  const world = worldOf(1);
  for (let frame = 0; frame < 600; frame++) {
    step(world);
    assert.ok(isWithin(world.comets[0].tail[0], CENTRE, ARENA_RADIUS + fixed.fromInt(100)));
  }
});

test("a player who was away comes back with their mass", () => {
  const world = worldOf(1);
  const [comet] = world.comets;
  comet.mass = 500;
  goAway(world, 0);
  step(world);
  assert.equal(comet.tail.length, 0);
  arrive(world, 0);
  step(world);
  assert.ok(comet.mass >= 500 && world.comets[0].tail.length === 1);
});

test("a comet that bursts during an outage gets its mass back, and one that is heard does not", () => {
  for (const [silentFrames, keepsMass] of [[45, true], [300, true], [0, false]] as const) {
    const game = new Comets({ steer: () => ({ boost: false }) });
    game.world = worldOf(1);
    const [comet] = game.world.comets;
    comet.mass = 500;
    for (let frame = 0; frame < 400; frame++) {
      const data = game.input(frame >= 20 && frame < 20 + silentFrames ? 19 : frame, 0);
      if (frame === 21) Object.assign(comet, { mass: START_MASS, respawn: 1000, tail: [] });
      game.step({ frame, entries: [], inputs: [{ seat: 0, confirmed: true, data }], once: () => true });
    }
    assert.equal(comet.mass >= 500, keepsMass);
  }
});

test("any bytes are an input, and zeros leave the course alone", () => {
  assert.deepEqual(decodeInput(Uint8Array.of(0, 0)), { boost: false });
  assert.deepEqual(decodeInput(Uint8Array.of(128, 255)), { course: fixed.HALF, boost: true });
  assert.deepEqual(decodeInput(encodeInput({ course: 0, boost: false }, 99)), { course: 0, boost: false });
});
