// Smooth motion: the picture blends the last two steps. From here on, floats are fine.
import { fixed } from "tickrelay";
import { headRadius, isBoosting, type Comet, type Point, type World } from "../simulation/world.js";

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
  /** By the frame's parity, so that a step which a rollback repeats takes its own place. */
  private readonly steps: Pose[][] = [[], []];

  record(world: World): void {
    this.steps[world.frame % 2] = world.comets.filter(({ tail }) => tail.length > 1).map(poseOf);
  }

  blend(frame: number, fraction: number): Pose[] {
    return this.steps[frame % 2].map((pose) => {
      const before = this.steps[(frame + 1) % 2].find(({ seat }) => seat === pose.seat) ?? pose;
      return { ...pose, tail: pose.tail.map((spot, i) => between(before.tail[i] ?? spot, spot, fraction)) };
    });
  }
}
