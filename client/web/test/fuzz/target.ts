/**
 * The fuzz target `typescript`. An input is steps with SEPARATOR between them, so that a step can grow or
 * shrink alone. The first is "replay", "lobby", "parts", or a ticket for a match: its text, or the bytes behind its
 * check.
 */

import { isTicket, ticketOf, tryReplay } from "./files.js";
import { tryLobbyRequest } from "./lobby.js";
import { playMatch } from "./match.js";
import { tryParts } from "./parts.js";

const SEPARATOR = "\n--\n";

export async function fuzz(input: Buffer): Promise<void> {
  const [first, ...rest] = input.toString("latin1").split(SEPARATOR);
  const bytesOf = (step: string) => new Uint8Array(Buffer.from(step, "latin1"));
  if (first === "replay") return tryReplay(rest.map(bytesOf));
  const ticket = [first, ticketOf(bytesOf(first))].find(isTicket);
  if (first === "lobby") rest.map(bytesOf).forEach(tryLobbyRequest);
  else if (first === "parts") rest.map(bytesOf).forEach(tryParts);
  else if (ticket) playMatch(ticket, rest.map(bytesOf));
}
