// Why the game ended, or never began, in a player's words.
import { TickrelayError, type ErrorCode } from "tickrelay";

export const SEAT_GONE = "You were away for too long, and your seat is gone.";

const EXPLANATIONS = new Map<ErrorCode, string>([
  ["unreachable", "The game's server does not answer, or your network is down. Try again."],
  ["timed_out", SEAT_GONE],
  ["ticket_expired", SEAT_GONE],
  ["ticket_revoked", SEAT_GONE],
  ["replaced", "You are now playing in another tab."],
  ["kicked", "You were removed from the match."],
  ["too_slow", "Your connection could not keep up with the game."],
  ["shutdown", "The game's server has shut down."],
  ["no_such_room", "That match is over, or the game's server has restarted. Play again for a new one."],
  ["closed", "That match is over."],
]);

export function explainReason(reason: ErrorCode): string {
  return EXPLANATIONS.get(reason) ?? `The connection to the game ended (${reason}).`;
}

/** The lobby's own refusals are in a player's words already. */
export function explainError(error: unknown): string {
  return (error instanceof TickrelayError && EXPLANATIONS.get(error.code)) || (error as Error).message;
}
