import type { ConfirmedFrame, Room } from "tickrelay";

/** The relay waits up to four seconds for a frame's hashes, and its verdict has yet to travel. */
const KEPT_SECONDS = 8;

/** Keeps the recent states, and sends the one that the clients disagreed on. */
export class DesyncLog {
  private readonly recent: { number: number; state: Uint8Array }[] = [];

  constructor(private readonly room: Room) {}

  /** Call it from the game's `confirm`, with the session's `confirmedState`. */
  add({ number, entries }: ConfirmedFrame, state: Uint8Array): void {
    const { room, recent } = this;
    if (recent.push({ number, state }) > KEPT_SECONDS * room.tickHz) recent.shift();
    for (const entry of entries) {
      const disputed = entry.type === "desync" && recent.find((kept) => kept.number === entry.frame);
      if (disputed && room.status === "live") room.sendLog(disputed.number, disputed.state);
    }
  }
}
