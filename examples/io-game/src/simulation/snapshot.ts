// The world as bytes: for rollbacks, for hashes, and for those who join late.
import { Random } from "tickrelay";
import type { Comet, Dust, Point, World } from "./world.js";

const RANDOM_BYTES = 16;

export function saveWorld(world: World): Uint8Array {
  const numbers = [world.frame, world.comets.length];
  for (const { seat, mass, heading, course, boost, away, shield, respawn, tail, ...heard } of world.comets) {
    numbers.push(seat, mass, heading, course, Number(boost), Number(away), shield, respawn);
    numbers.push(heard.signal, heard.heardFrame, heard.heardMass, tail.length);
    for (const { x, y } of tail) numbers.push(x, y);
  }
  numbers.push(world.dust.length);
  for (const { x, y, mass, colour } of world.dust) numbers.push(x, y, mass, colour);

  const bytes = new Uint8Array(RANDOM_BYTES + 4 * numbers.length);
  bytes.set(world.random.save());
  const view = new DataView(bytes.buffer, RANDOM_BYTES);
  numbers.forEach((number, i) => view.setInt32(4 * i, number, true));
  return bytes;
}

export function loadWorld(bytes: Uint8Array): World {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let offset = RANDOM_BYTES;
  const next = () => view.getInt32((offset += 4) - 4, true);
  const list = <T>(read: () => T) => Array.from({ length: next() }, read);

  const point = (): Point => ({ x: next(), y: next() });
  const dust = (): Dust => ({ ...point(), mass: next(), colour: next() });
  const comet = (): Comet => ({
    seat: next(), mass: next(), heading: next(), course: next(),
    boost: next() !== 0, away: next() !== 0, shield: next(), respawn: next(),
    signal: next(), heardFrame: next(), heardMass: next(), tail: list(point),
  });
  const random = new Random(bytes.slice(0, RANDOM_BYTES));
  return { random, frame: next(), comets: list(comet), dust: list(dust) };
}
