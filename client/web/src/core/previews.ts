/** The other players' inputs that have come before their frames, until the game takes them. */

import type { Preview } from "../base/events.js";
import type { FrameClock } from "../base/frame-clock.js";
import { ahead16, Reader } from "../wire/bytes.js";
import { STAMPS_PER_MS } from "../wire/datagram.js";
import { readEntry } from "../wire/entries.js";

const QUEUED_MAX = 1024;

export class Previews {
  private readonly queue: Preview[] = [];
  private readonly newest = new Map<number, { frame: number; sequence: number }>();

  constructor(private readonly clock: FrameClock) {}

  connect(): void {
    this.newest.clear();
  }

  take(body: Reader, now: number): void {
    this.clock.noteNeed(body.u8(), body.u16() / STAMPS_PER_MS, now);
    while (body.left > 0) {
      const frame = body.u32();
      const part = body.part();
      const entry = readEntry(part.kind, new Reader(part.body));
      if (entry?.type !== "input") continue;
      const { seat, sequence, data } = entry;
      const last = this.newest.get(seat);
      if (last && (frame - last.frame || ahead16(sequence, last.sequence)) <= 0) continue;
      this.newest.set(seat, { frame, sequence });
      if (this.queue.push({ seat, frame, data }) > QUEUED_MAX) this.queue.shift();
    }
  }

  /** Skips those before `firstFrame`. */
  next(firstFrame: number): Preview | undefined {
    let preview;
    while ((preview = this.queue.shift()) && preview.frame < firstFrame);
    return preview;
  }
}
