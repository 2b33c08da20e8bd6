// Why the game ended, or never began, in a player's words.
import { TickrelayError, type ErrorCode } from "tickrelay";

const SEAT_GONE = "You were away for too long, and your seat is gone.";
const MATCH_OVER = "That match is over.";

const EXPLANATIONS = new Map<ErrorCode, string>([
  ["unreachable", "The connection to the game is lost. Check your network, and try again."],
  ["timed_out", SEAT_GONE],
  ["ticket_expired", SEAT_GONE],
  ["ticket_revoked", SEAT_GONE],
  ["replaced", "You are now playing in another tab."],
  ["kicked", "You were removed from the match."],
  ["too_slow", "Your connection could not keep up with the game."],
  ["shutdown", "The game's server has shut down."],
  ["no_such_room", MATCH_OVER],
  ["closed", MATCH_OVER],
]);

export function explainReason(reason: ErrorCode): string {
  return EXPLANATIONS.get(reason) ?? `The connection to the game ended (${reason}).`;
}

export function explainError(error: unknown): string {
  return error instanceof TickrelayError ? explainReason(error.code) : (error as Error).message;
}
