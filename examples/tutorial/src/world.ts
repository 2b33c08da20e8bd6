/** The rules. They read no clock, no keyboard and no Math.random(), so every client agrees. */
import { decodeText, encodeText, type Entry, type Fixed, fixed, Random } from "tickrelay";
import { direction, type Point, SIZE } from "./board.js";

const EDGE = fixed.fromInt(SIZE);
const STRIDE = fixed.fromInt(6); // 180 pixels a second, at 30 ticks
export const REACH = fixed.fromInt(24);

export interface Player extends Point {
  seat: number;
  keys: number;
  score: number;
}

export interface World {
  seed: number[];
  coin: Point;
  players: Player[];
}

export function emptyWorld(): World {
  return { seed: [], coin: { x: 0, y: 0 }, players: [] };
}

function randomPoint(world: World): Point {
  const random = new Random(Uint8Array.from(world.seed));
  const point = { x: random.between(0, EDGE), y: random.between(0, EDGE) };
  world.seed = [...random.save()];
  return point;
}

function clamp(position: Fixed): Fixed {
  return Math.max(0, Math.min(position, EDGE));
}

function tick(world: World): void {
  for (const player of world.players) {
    const { dx, dy } = direction(player.keys);
    const stride = dx && dy ? fixed.mul(STRIDE, fixed.sqrt(fixed.HALF)) : STRIDE;
    player.x = clamp(player.x + dx * stride);
    player.y = clamp(player.y + dy * stride);
    if (fixed.length(player.x - world.coin.x, player.y - world.coin.y) < REACH) {
      player.score++;
      world.coin = randomPoint(world);
    }
  }
}

function apply(world: World, entry: Entry): void {
  const player = world.players.find(({ seat }) => "seat" in entry && seat === entry.seat);
  switch (entry.type) {
    case "start":
      world.seed = [...entry.seed];
      world.coin = randomPoint(world);
      break;
    case "input":
      if (player && entry.data.length === 1) player.keys = entry.data[0];
      break;
    case "joined":
      if (!player) world.players.push({ seat: entry.seat, ...randomPoint(world), keys: 0, score: 0 });
      break;
    case "away":
      if (player) player.keys = 0;
      break;
    case "left":
      world.players = world.players.filter((other) => other !== player);
      break;
  }
}

export function simulate(world: World, entries: Entry[]): void {
  for (const entry of entries) apply(world, entry);
  tick(world);
}

export function save(world: World): Uint8Array {
  return encodeText(JSON.stringify(world));
}

export function load(state: Uint8Array): World {
  return JSON.parse(decodeText(state)) as World;
}
