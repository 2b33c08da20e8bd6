/** The rules. They read no clock, no keyboard and no Math.random(), so every client agrees. */
import { type Fixed, fixed, Random, type Step } from "tickrelay";
import { direction, type Point, SIZE } from "./board.js";

const EDGE = fixed.fromInt(SIZE);
const STRIDE = fixed.fromInt(6); // 180 pixels a second, at 30 ticks
export const REACH = fixed.fromInt(24);

export interface Player extends Point {
  seat: number;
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

function move(world: World, player: Player, keys: number): void {
  const { dx, dy } = direction(keys);
  const stride = dx && dy ? fixed.mul(STRIDE, fixed.sqrt(fixed.HALF)) : STRIDE;
  player.x = clamp(player.x + dx * stride);
  player.y = clamp(player.y + dy * stride);
  if (fixed.length(player.x - world.coin.x, player.y - world.coin.y) < REACH) {
    player.score++;
    world.coin = randomPoint(world);
  }
}

export function simulate(world: World, { entries, inputs }: Step): void {
  for (const entry of entries) {
    if (entry.type !== "start") continue;
    world.seed = [...entry.seed];
    world.coin = randomPoint(world);
  }
  world.players = inputs.map(({ seat, data }) => {
    const player = world.players.find((known) => known.seat === seat) ?? { seat, ...randomPoint(world), score: 0 };
    move(world, player, data[0]);
    return player;
  });
}
