/** Where the relay is in its frames, and when the next one is due to arrive here. */

import { ahead16 } from "../wire/bytes.js";
import type { Downlink } from "../wire/datagram.js";

export class TickClock {
  readonly periodMs: number;
  /** When `relayFrame` is due; undefined while the room does not tick. */
  private dueAt: number | undefined;

  /** `relayFrame` is the next that the relay will seal, as last heard. */
  constructor(tickHz: number, public relayFrame: number) {
    this.periodMs = 1000 / tickHz;
  }

  get isTicking(): boolean {
    return this.dueAt !== undefined;
  }

  observe({ nextFrame, untilSealMs }: Downlink, now: number): void {
    this.relayFrame += ahead16(nextFrame, this.relayFrame);
    if (untilSealMs === undefined) {
      this.dueAt = undefined;
      return;
    }
    // Only the phase counts: a state room's ticks need not seal a frame.
    const foretold = now + untilSealMs;
    const sinceLast = foretold - (this.dueAt ?? foretold);
    const lateMs = sinceLast - Math.round(sinceLast / this.periodMs) * this.periodMs;
    // Queues only ever delay a datagram, so an early one is believed more than a late one.
    this.dueAt = foretold - lateMs * (lateMs < 0 ? 1 / 2 : 7 / 8);
  }

  arrivalOf(frame: number): number {
    return (this.dueAt ?? Infinity) + (frame - this.relayFrame) * this.periodMs;
  }

  /** The first frame that is due at or after `time`. */
  frameDueFrom(time: number): number {
    return this.relayFrame + Math.max(0, Math.ceil((time - (this.dueAt ?? time)) / this.periodMs));
  }
}
