export { connectFleet, isRedisKnown } from "./connect.js";
export type { EventOptions, FleetEvent, PositionedEvent } from "./events.js";
export { Fleet, type FleetOptions } from "./fleet.js";
export type { RedisClient } from "./redis.js";
export type * from "./replies.js";
export { FleetError, type FleetErrorCode } from "./requester.js";
export type * from "./requests.js";
