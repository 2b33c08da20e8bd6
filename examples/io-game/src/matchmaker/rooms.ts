// Drop-in rooms: a player gets a seat in the first that has one, and a room that is not open is
// created. The relay knows who sits where, so there is nothing to remember here.
import { randomUUID } from "node:crypto";
import { HASH_INTERVAL } from "../match.js";
import { SEATS, SNAPSHOT_KB, TICK_HZ } from "../simulation/world.js";
import type { Fleet } from "./fleet.js";

const SETTINGS = {
  tick_hz: TICK_HZ,
  spare_seats: SEATS - 1,
  hash_interval: HASH_INTERVAL,
  snapshot_kb: SNAPSHOT_KB,
  snapshot_interval_ms: 5000,
  start_timeout_ms: 0,
  ticket_ttl_s: 30,
  away_after_ms: 3000,
  grace_ms: 60_000,
  empty_timeout_ms: 60_000,
  replay: false,
};

/** A ticket, or undefined if all rooms are full. */
export async function findSeat(fleet: Fleet, rooms: number, nickname: string) {
  for (let number = 1; number <= rooms; number++) {
    const ticket = await seatIn(fleet, `comets-${number}`, nickname);
    if (ticket) return ticket;
  }
  return undefined;
}

async function seatIn(fleet: Fleet, room: string, nickname: string): Promise<string | undefined> {
  // Whoever names a seated player gets their ticket, so the nickname is only metadata.
  const seat = { room, player: randomUUID(), metadata: nickname };
  let reply = await fleet.request<{ ticket: string }>("ticket", seat);
  if (!reply.ok && reply.error === "not_found") {
    const players = [{ name: seat.player, metadata: nickname }];
    const created = await fleet.request("create", { room, players, ...SETTINGS });
    // A conflict means that another player's request has just created it.
    if (created.ok || created.error === "conflict") reply = await fleet.request("ticket", seat);
    else reply = created;
  }
  if (reply.ok) return reply.ticket;
  if (reply.error === "room_full" || reply.error === "no_capacity") return undefined;
  throw new Error(`${reply.error}: ${reply.message}`);
}
