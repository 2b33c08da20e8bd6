/** How a player moves. The host and the player's own page both use this, and so they agree. */
import { REACH_X, REACH_Y, TICK_HZ } from "./schema.js";

/** Each is a bit of a command. */
export const ARROWS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];
export const RADIUS = 0.4;
const STRIDE = 4.5 / TICK_HZ;

export interface Pose {
  place: readonly [number, number];
  heading: number;
}

export function clamp(number: number, limit: number): number {
  return Math.max(-limit, Math.min(limit, number));
}

export function ahead({ place: [x, y], heading }: Pose, metres: number): [number, number] {
  return [
    clamp(x + Math.cos(heading) * metres, REACH_X - RADIUS),
    clamp(y + Math.sin(heading) * metres, REACH_Y - RADIUS),
  ];
}

/** Through one tick, or a share of it. */
export function walk({ place, heading }: Pose, [keys]: Uint8Array, share = 1): Pose {
  const [across, down] = [(keys >> 1 & 1) - (keys & 1), (keys >> 3 & 1) - (keys >> 2 & 1)];
  if (across === 0 && down === 0) return { place, heading };
  const turned = { place, heading: Math.atan2(down, across) };
  return { ...turned, place: ahead(turned, STRIDE * share) };
}

export function walkAll({ place, heading }: Pose, commands: Uint8Array[]): Pose {
  return commands.reduce<Pose>((pose, command) => walk(pose, command), { place, heading });
}
