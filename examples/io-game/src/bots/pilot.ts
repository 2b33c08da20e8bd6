// How a bot flies. It only chooses inputs, so it need not be deterministic.
import { fixed, type Fixed } from "tickrelay";
import type { Input } from "../simulation/input.js";
import {
  ARENA_RADIUS, CENTRE, bearing, distance, isWithin, moved,
  type Comet, type Point, type World,
} from "../simulation/world.js";

const SWERVES = [0, 0.08, -0.08, 0.17, -0.17, 0.3, -0.3].map((turns) => fixed.fromNumber(turns));
const PROBES = [45, 90, 135].map((length) => fixed.fromInt(length));
const CLEARANCE = fixed.fromInt(42);
const SIGHT = fixed.fromInt(320);
const LEAD = fixed.fromInt(150);
const HUNTING_MASS = 60;
const REACTION_FRAMES = 3;

/** It holds each input for a few frames, as a person does. */
export function newPilot(): (world: World, me: Comet) => Input {
  const held = new Map<number, Input>();
  return (world, me) => {
    if ((world.frame + me.seat) % REACTION_FRAMES === 0) held.set(me.seat, chooseInput(world, me));
    return held.get(me.seat) ?? { boost: false };
  };
}

function chooseInput(world: World, me: Comet): Input {
  const head = me.tail[0];
  const others = world.comets.filter((comet) => comet !== me && comet.tail.length > 0);
  const prey = others.find((other) => isWithin(head, other.tail[0], SIGHT));
  const hunting = prey !== undefined && me.mass > HUNTING_MASS && me.seat % 2 === 0;
  const goal = hunting ? moved(prey.tail[0], prey.heading, LEAD) : bestDust(world, me, head);
  const desired = bearing(head, goal);

  const hazards = others.flatMap(({ tail }) => tail.filter((each) => isWithin(head, each, SIGHT)));
  const courses = [desired, ...SWERVES.map((swerve) => me.heading + swerve)];
  const course = courses.find((each) => isClear(head, each, hazards)) ?? me.heading + fixed.HALF;
  return { course, boost: hunting && course === desired };
}

/** Measured from a little ahead, or the bot would circle dust that it cannot turn into. */
function bestDust(world: World, me: Comet, head: Point): Point {
  const ahead = moved(head, me.heading, PROBES[1]);
  let [best, bestWorth] = [CENTRE, 0];
  for (const dust of world.dust.filter((each) => isWithin(ahead, each, SIGHT))) {
    const worth = dust.mass / (distance(ahead, dust) + CLEARANCE);
    if (worth > bestWorth) [best, bestWorth] = [dust, worth];
  }
  return best;
}

function isClear(head: Point, course: Fixed, hazards: Point[]): boolean {
  return PROBES.map((length) => moved(head, course, length)).every(
    (probe) =>
      isWithin(probe, CENTRE, ARENA_RADIUS + LEAD) &&
      !hazards.some((hazard) => isWithin(probe, hazard, CLEARANCE)),
  );
}
