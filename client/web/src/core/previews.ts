/** The other players' inputs that have come before their frames, until the game takes them. */

import type { Preview } from "../base/events.js";
import type { FrameClock } from "../base/frame-clock.js";
import { ahead16, Reader } from "../wire/bytes.js";
import { STAMPS_PER_MS } from "../wire/datagram.js";
import { readEntry } from "../wire/entries.js";

const QUEUED_MAX = 1024;
const REMEMBERED = 64;
const GUESS_ERROR_FRAMES_MAX = 256;

interface Id {
  frame: number;
  sequence: number;
}

/** A seat's next holder starts its sequences again, and a player may only guess a frame. */
function isAfter(id: Id, newest: Id | undefined, isDirect: boolean): boolean {
  if (!newest) return true;
  return isDirect || id.frame === newest.frame ? ahead16(id.sequence, newest.sequence) > 0 : id.frame > newest.frame;
}

export class Previews {
  private readonly queue: Preview[] = [];
  /** From the relay, by seat. */
  private readonly newest = new Map<number, Id>();
  /** From direct paths, by seat and sequence. */
  private readonly direct = new Map<number, Id>();

  constructor(private readonly clock: FrameClock) {}

  connect(): void {
    this.newest.clear();
  }

  take(body: Reader, now: number): void {
    this.clock.noteNeed(body.u8(), body.u16() / STAMPS_PER_MS, now);
    this.takePairs(body, false, () => true);
  }

  takeDirect(pairs: Reader, isPlausible: (preview: Preview) => boolean): void {
    this.takePairs(pairs, true, isPlausible);
  }

  /** Skips those before `firstFrame`. */
  next(firstFrame: number): Preview | undefined {
    let preview;
    while ((preview = this.queue.shift()) && preview.frame < firstFrame);
    return preview;
  }

  private takePairs(pairs: Reader, isDirect: boolean, isPlausible: (preview: Preview) => boolean): void {
    while (pairs.left > 0) {
      const frame = pairs.u32();
      const part = pairs.part();
      const entry = readEntry(part.kind, new Reader(part.body));
      if (entry?.type !== "input") continue;
      const { seat, sequence, data } = entry;
      const [preview, id] = [{ seat, frame, data }, { frame, sequence }];
      if (!isPlausible(preview) || !isAfter(id, this.newest.get(seat), isDirect)) continue;
      const slot = seat * REMEMBERED + sequence % REMEMBERED;
      const direct = this.direct.get(slot);
      const isRepeat = direct?.sequence === sequence && frame < direct.frame + GUESS_ERROR_FRAMES_MAX;
      if (!isRepeat && this.queue.push(preview) > QUEUED_MAX) this.queue.shift();
      if (isDirect) this.direct.set(slot, id);
      else this.newest.set(seat, id);
    }
  }
}
