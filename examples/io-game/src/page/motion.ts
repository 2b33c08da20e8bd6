// Smooth motion between frames. The picture runs a little behind the simulation, on a clock that
// drifts towards it, and blends the two frames on either side. From here on, floats are fine.
import { fixed } from "tickrelay";
import {
  TICK_HZ, headRadius, isBoosting, type Comet, type Point, type World,
} from "../simulation/world.js";

const FRAMES_BEHIND = 1;
const FRAMES_KEPT = 8;
const DRIFT_PER_S = 4;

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

function poseOf(comet: Comet): Pose {
  return {
    seat: comet.seat,
    radius: fixed.toNumber(headRadius(comet)),
    boosting: isBoosting(comet),
    shielded: comet.shield > 0,
    tail: comet.tail.map(toSpot),
  };
}

export class Motion {
  /** The newest first. */
  private readonly frames: Pose[][] = [];
  private behind = 0;

  record(world: World): void {
    this.frames.unshift(world.comets.filter(({ tail }) => tail.length > 1).map(poseOf));
    this.frames.splice(FRAMES_KEPT);
    this.behind = Math.min(this.behind + 1, this.frames.length - 1);
  }

  advance(seconds: number): Pose[] {
    const drift = (this.behind - FRAMES_BEHIND) * DRIFT_PER_S;
    this.behind = Math.max(0, this.behind - seconds * (TICK_HZ + drift));
    const index = Math.floor(this.behind);
    return (this.frames[index] ?? []).map((pose) => {
      const before = this.frames.at(index + 1)?.find(({ seat }) => seat === pose.seat) ?? pose;
      const tail = pose.tail.map((spot, i) =>
        between(spot, before.tail[i] ?? spot, this.behind - index),
      );
      return { ...pose, tail };
    });
  }
}
