// The rules: eat dust to grow, spend mass to boost, and keep your head out of others' tails.
import { fixed, type Fixed } from "tickrelay";
import {
  ARENA_RADIUS, CENTRE, START_MASS, TICK_HZ,
  bearing, cometOf, headRadius, isBoosting, isWithin, moved, tailLength,
  type Comet, type Dust, type Point, type World,
} from "./world.js";

const STRIDE = fixed.fromInt(6);
const TURN_PER_FRAME = fixed.fromNumber(0.025);
const PULL = fixed.fromInt(26);
const GRAZE = fixed.fromInt(5);
const SCATTER = fixed.fromInt(14);
const SPAWN_RADIUS = fixed.mul(ARENA_RADIUS, fixed.fromNumber(0.7));
const SHIELD_FRAMES = 2 * TICK_HZ;
const RESPAWN_FRAMES = 2 * TICK_HZ;
const OUTAGE_FRAMES = TICK_HZ;
const FRAMES_PER_BOOST_MASS = 5;
const USUAL_DUST = 520;
const DUST_MAX = 900;

/** For effects only: nothing in the world depends on them. */
export type Happening =
  | { type: "ate"; seat: number; dust: Dust }
  | { type: "burst"; seat: number; by: number; tail: Point[] };

export function arrive(world: World, seat: number): void {
  const known = cometOf(world, seat);
  if (known) {
    known.away = false;
    return;
  }
  world.comets.push({
    seat, mass: START_MASS, heading: 0, course: 0, boost: false, away: false,
    shield: 0, respawn: 0, signal: 0, heardFrame: world.frame, heardMass: START_MASS, tail: [],
  });
}

/** The comet leaves the arena, and keeps its mass for when the player is back. */
export function goAway(world: World, seat: number): void {
  const comet = cometOf(world, seat);
  if (comet) Object.assign(comet, { away: true, boost: false, tail: [] });
}

/** A comet flies on blindly through an outage, so what it lost meanwhile is given back. */
export function noteSignal({ frame }: World, comet: Comet, signal: number): void {
  if (signal === comet.signal) return;
  if (frame - comet.heardFrame > OUTAGE_FRAMES) comet.mass = Math.max(comet.mass, comet.heardMass);
  Object.assign(comet, { signal, heardFrame: frame, heardMass: comet.mass });
}

export function leave(world: World, seat: number): void {
  world.comets = world.comets.filter((comet) => comet.seat !== seat);
}

export function step(world: World): Happening[] {
  for (const comet of world.comets) {
    if (comet.tail.length > 0) fly(world, comet);
    else if (comet.respawn > 0) comet.respawn--;
    else if (!comet.away) spawn(world, comet);
  }
  const happenings = [...world.comets.flatMap((comet) => eat(world, comet)), ...collide(world)];
  while (world.dust.length < USUAL_DUST) {
    const mass = world.random.below(8) === 0 ? 3 : 1;
    world.dust.push({ ...anywhere(world, ARENA_RADIUS), mass, colour: world.random.below(256) });
  }
  return happenings;
}

function anywhere({ random }: World, radius: Fixed): Point {
  const outwards = fixed.mul(radius, fixed.sqrt(random.below(fixed.ONE)));
  return moved(CENTRE, random.below(fixed.ONE), outwards);
}

function spawn(world: World, comet: Comet): void {
  const head = anywhere(world, SPAWN_RADIUS);
  comet.tail = [head];
  comet.heading = comet.course = bearing(head, CENTRE);
  comet.shield = SHIELD_FRAMES;
}

/** One frame of a comet's flight, which depends on nothing else. */
export function advance(comet: Comet): void {
  const head = comet.tail[0];
  const course = isWithin(head, CENTRE, ARENA_RADIUS) ? comet.course : bearing(head, CENTRE);
  const turn = ((course - comet.heading + fixed.HALF) & (fixed.ONE - 1)) - fixed.HALF;
  comet.heading += Math.max(-TURN_PER_FRAME, Math.min(TURN_PER_FRAME, turn));
  comet.heading &= fixed.ONE - 1;

  for (let strides = isBoosting(comet) ? 2 : 1; strides > 0; strides--) {
    comet.tail.unshift(moved(comet.tail[0], comet.heading, STRIDE));
  }
  comet.tail.splice(tailLength(comet));
}

function fly(world: World, comet: Comet): void {
  advance(comet);
  if (isBoosting(comet) && world.frame % FRAMES_PER_BOOST_MASS === 0) {
    comet.mass--;
    shed(world, comet, comet.tail[comet.tail.length - 1], 1);
  }
  if (comet.shield > 0) comet.shield--;
}

function shed(world: World, comet: Comet, near: Point, mass: number): void {
  if (world.dust.length >= DUST_MAX) return;
  const place = moved(near, world.random.below(fixed.ONE), world.random.below(SCATTER));
  world.dust.push({ ...place, mass, colour: comet.seat });
}

function eat(world: World, comet: Comet): Happening[] {
  const head = comet.tail.at(0);
  if (!head) return [];
  const reach = fixed.add(headRadius(comet), PULL);
  const eaten = world.dust.filter((dust) => isWithin(head, dust, reach));
  if (eaten.length > 0) world.dust = world.dust.filter((dust) => !eaten.includes(dust));
  for (const dust of eaten) comet.mass += dust.mass;
  return eaten.map((dust) => ({ type: "ate", seat: comet.seat, dust }));
}

/** A tail thins towards its tip. */
function hits(comet: Comet, other: Comet): boolean {
  const head = comet.tail[0];
  const touching = fixed.add(headRadius(comet), headRadius(other)) - GRAZE;
  const thinning = fixed.div(headRadius(other), fixed.fromInt(other.tail.length));
  return other !== comet && other.tail.some((point, i) => isWithin(head, point, touching - i * thinning));
}

/** All hits are found before any comet bursts, so that a head-on crash takes both. */
function collide(world: World): Happening[] {
  const solid = world.comets.filter((comet) => comet.tail.length > 0 && comet.shield === 0);
  const crashes = solid.map((comet) => ({ comet, by: solid.find((other) => hits(comet, other)) }));
  return crashes.flatMap(({ comet, by }) => (by ? [burst(world, comet, by)] : []));
}

function burst(world: World, comet: Comet, by: Comet): Happening {
  const { seat, tail } = comet;
  const massEach = 2 + Math.floor(comet.mass / tail.length);
  for (let i = 0; i < tail.length; i += 4) shed(world, comet, tail[i], massEach);
  Object.assign(comet, { mass: START_MASS, respawn: RESPAWN_FRAMES, tail: [] });
  return { type: "burst", seat, by: by.seat, tail };
}
