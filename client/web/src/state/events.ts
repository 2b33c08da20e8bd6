/** What a state room tells its game. None comes for the game's own calls. */

/** In the order of their numbers on the wire. */
export const FAULTS = [
  "unknown", "malformed", "forbidden", "out_of_range", "too_fast", "blocked", "deposed", "no_such_entity", "exists",
  "too_many",
] as const;

/** Why the relay refused a change to an entity. */
export type Fault = typeof FAULTS[number];

export interface StateEvents {
  /** Once, before the others: entities can be spawned. */
  schema: object;
  /** The entity came into sight, with all its values. */
  enter: { id: number };
  /** `properties` is empty if only the owner changed. */
  change: { id: number; properties: string[] };
  /** The entity was removed, or else only went out of sight. */
  leave: { id: number; removed: boolean };
  /** The relay undid a change of this client's, and the entity is back at the relay's values. */
  refused: { id: number; fault: Fault; property: string | undefined };
  /** All that is in sight is here. It comes again after a rejoin, and to an old or new host. */
  synced: object;
  /** Undefined for none. A new host is told once it holds all the state. */
  host: { seat: number | undefined };
  /** The relay crashed, and its successor is empty. This seat's entities are spawned again. */
  emptied: object;
}

export type StateEvent<Type extends keyof StateEvents = keyof StateEvents> =
  Type extends unknown ? { type: Type } & StateEvents[Type] : never;
