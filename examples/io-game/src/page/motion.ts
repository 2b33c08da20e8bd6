// Smooth motion: each comet is drawn on its way to where the next step should put it. From here on,
// floats are fine.
import { fixed } from "tickrelay";
import type { Input } from "../simulation/input.js";
import { advance } from "../simulation/rules.js";
import { headRadius, isBoosting, type Comet, type Point } from "../simulation/world.js";

export interface Spot {
  x: number;
  y: number;
}

export interface Pose {
  seat: number;
  radius: number;
  boosting: boolean;
  shielded: boolean;
  tail: Spot[];
}

export function toSpot({ x, y }: Point): Spot {
  return { x: fixed.toNumber(x), y: fixed.toNumber(y) };
}

export function between(from: Spot, to: Spot, share: number): Spot {
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/** With the player's `input` of this moment, their comet turns in this very picture. */
export function poseOf(comet: Comet, fraction: number, input?: Input): Pose {
  const next = { ...comet, course: input?.course ?? comet.course, tail: [...comet.tail] };
  next.boost = input?.boost ?? comet.boost;
  advance(next);
  return {
    seat: comet.seat,
    radius: fixed.toNumber(headRadius(comet)),
    boosting: isBoosting(next),
    shielded: comet.shield > 0,
    tail: next.tail.map((point, i) => between(toSpot(comet.tail[i] ?? point), toSpot(point), fraction)),
  };
}
