export * from "./determinism/index.js";
export { type ErrorCode, TickrelayError } from "./errors.js";
export type { Frame, RoomEvent, RoomEvents, Snapshot } from "./events.js";
export type { Address } from "./wire/address.js";
export type { Entry, Input } from "./wire/entries.js";
export type { Reason, Role } from "./wire/names.js";
export { decodeText, encodeText } from "./wire/text.js";
export { readTicket, type Ticket } from "./wire/ticket.js";
