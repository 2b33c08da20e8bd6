/** What the room holds. The lobby creates rooms with it, and the page takes its types from it. */
import type { Entities, ValuesOf } from "tickrelay";

export const TICK_HZ = 30;
/** From the middle to the walls, in metres. */
export const [REACH_X, REACH_Y] = [8, 6];
export const SPEED_MAX = 30;

const CENTIMETRE = 0.01;
const DEGREE = Math.PI / 180;
const point = { type: "f32", length: 2, min: -REACH_X, max: REACH_X, precision: CENTIMETRE } as const;
const speed = { type: "f32", min: -SPEED_MAX, max: SPEED_MAX, precision: CENTIMETRE } as const;

export const schema = {
  properties: [
    { name: "position", ...point },
    { name: "rotation", type: "angle", precision: DEGREE },
    { name: "velocity", ...speed, length: 2, see: "host" },
    { name: "spin", ...speed, see: "host" },
    { name: "name", type: "string", length: 36 },
    { name: "place", ...point, write: "host" },
    { name: "heading", type: "angle", precision: DEGREE, write: "host" },
    { name: "commands", type: "bytes", length: 64, see: "host" },
    { name: "commands_applied", type: "u16", write: "host", see: "owner" },
    { name: "steps", type: "u32" },
  ],
  kinds: [
    { name: "player", properties: ["name", "place", "heading", "commands", "commands_applied"] },
    { name: "crate", properties: ["position", "rotation", "velocity", "spin"], spawn: "host", take: "from_host" },
    { name: "clock", properties: ["steps"], spawn: "host" },
  ],
} as const;

export type Yard = Entities<ValuesOf<typeof schema.properties>>;
export const CLOCK = 1;
