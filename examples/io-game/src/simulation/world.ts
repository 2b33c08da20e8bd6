// The game's whole state. It is integers only, so every client computes the same one.
import { fixed, Random, type Fixed } from "tickrelay";

export const TICK_HZ = 30;
export const SEATS = 16;
export const SNAPSHOT_KB = 64;
export const ARENA_RADIUS = fixed.fromInt(1200);
export const START_MASS = 20;

const LONGEST_TAIL = 280;
const HEAVIEST_HEAD = 800;

export interface Point {
  readonly x: Fixed;
  readonly y: Fixed;
}

export interface Dust extends Point {
  readonly mass: number;
  readonly colour: number;
}

export interface Comet {
  readonly seat: number;
  mass: number;
  /** In turns, as is the `course` that the player asks for. */
  heading: Fixed;
  course: Fixed;
  boost: boolean;
  away: boolean;
  /** Frames left in which it can neither burst nor be hit. */
  shield: number;
  /** Frames left until it flies again. */
  respawn: number;
  /** The player's last input, when it changed, and the mass then. */
  signal: number;
  heardFrame: number;
  heardMass: number;
  /** The head first. Empty while the comet is out of play. */
  tail: Point[];
}

export interface World {
  frame: number;
  random: Random;
  comets: Comet[];
  dust: Dust[];
}

export function newWorld(seed: Uint8Array): World {
  return { frame: 0, random: new Random(seed), comets: [], dust: [] };
}

export function cometOf(world: World, seat: number): Comet | undefined {
  return world.comets.find((comet) => comet.seat === seat);
}

export function isBoosting(comet: Comet): boolean {
  return comet.boost && comet.mass > START_MASS / 2;
}

export function tailLength(comet: Comet): number {
  return Math.min(LONGEST_TAIL, 22 + (comet.mass >> 1));
}

export function headRadius(comet: Comet): Fixed {
  const growth = fixed.sqrt(fixed.fromInt(Math.min(comet.mass, HEAVIEST_HEAD)));
  return fixed.add(fixed.fromInt(11), fixed.mul(growth, fixed.HALF));
}

export function distance(a: Point, b: Point): Fixed {
  return fixed.length(fixed.sub(a.x, b.x), fixed.sub(a.y, b.y));
}

/** Most pairs are far apart, and never get as far as the square root. */
export function isWithin(a: Point, b: Point, reach: Fixed): boolean {
  return Math.abs(a.x - b.x) < reach && Math.abs(a.y - b.y) < reach && distance(a, b) < reach;
}

export function bearing(from: Point, to: Point): Fixed {
  return fixed.atan2(fixed.sub(to.y, from.y), fixed.sub(to.x, from.x));
}

export function moved(from: Point, heading: Fixed, length: Fixed): Point {
  return {
    x: fixed.add(from.x, fixed.mul(fixed.cos(heading), length)),
    y: fixed.add(from.y, fixed.mul(fixed.sin(heading), length)),
  };
}

export const CENTRE: Point = { x: 0, y: 0 };
