import type { Room } from "tickrelay";

/** The relay waits up to four seconds for a frame's hashes, and its verdict has yet to travel. */
const KEPT_SECONDS = 8;

/** Sends the state that the clients disagreed on, and takes the majority's if ours was the odd one. */
export function explainDesyncs(room: Room, currentState: () => Uint8Array): void {
  const recent: Uint8Array[] = [];
  const kept = KEPT_SECONDS * room.tickHz;
  let loadedAt = -1;
  let oddSince = Infinity;

  room.on("snapshot", ({ frame }) => {
    loadedAt = frame;
    oddSince = Infinity;
  });
  room.on("frame", ({ number, entries }) => {
    recent[number % kept] = currentState();
    for (const entry of entries) {
      // A snapshot has fixed all that came before it.
      if (entry.type === "desync" && entry.frame > loadedAt) {
        if (room.status === "live") room.sendLog(entry.frame, recent[entry.frame % kept]);
        if (entry.seats.includes(room.seat)) oddSince = entry.frame;
      }
      if (entry.type === "snapshotKept" && entry.frame >= oddSince) room.reload();
    }
  });
}
