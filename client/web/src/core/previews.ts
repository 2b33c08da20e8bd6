/** The other players' inputs that have come before their frames, until the game takes them. */

import type { Preview } from "../base/events.js";
import type { FrameClock } from "../base/frame-clock.js";
import { ahead16, Reader } from "../wire/bytes.js";
import { STAMPS_PER_MS } from "../wire/datagram.js";
import { readEntry } from "../wire/entries.js";

const QUEUED_MAX = 1024;
const GUESS_FRAMES_MAX = 256;

export class Previews {
  private comeTwice = false;
  private readonly queue: Preview[] = [];
  private readonly newest = new Map<number, { frame: number; sequence: number }>();

  constructor(private readonly clock: FrameClock) {}

  /** With direct paths they come twice, and their players only guess their frames. */
  connect(comeTwice: boolean): void {
    this.comeTwice = comeTwice;
    this.newest.clear();
  }

  take(body: Reader, now: number): void {
    this.clock.noteNeed(body.u8(), body.u16() / STAMPS_PER_MS, now);
    this.takePairs(body);
  }

  takePairs(pairs: Reader, isPlausible?: (preview: Preview) => boolean): void {
    while (pairs.left > 0) {
      const frame = pairs.u32();
      const part = pairs.part();
      const entry = readEntry(part.kind, new Reader(part.body));
      if (entry?.type !== "input") continue;
      const { seat, sequence, data } = entry;
      if (isPlausible?.({ seat, frame, data }) === false || !this.isNew(seat, frame, sequence)) continue;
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

  private isNew(seat: number, frame: number, sequence: number): boolean {
    const last = this.newest.get(seat);
    if (!last) return true;
    // Much later, a sequence that goes back is that of the seat's next holder.
    const isBySequence = frame === last.frame || (this.comeTwice && frame <= last.frame + GUESS_FRAMES_MAX);
    return isBySequence ? ahead16(sequence, last.sequence) > 0 : frame > last.frame;
  }
}
