/** When a state room's ticks come: evenly spaced times for them, however unevenly they arrive. */

import { POINTS_MAX } from "./interpolation.js";

/** Values are drawn late enough for one datagram to be lost, and within the buffer's reach. */
const DRAW_TICKS_MIN = 2;
const DRAW_TICKS_MAX = POINTS_MAX - 3;
const SMOOTHING = 16;
/** The game's ticks go on for so long in a silence, and make up for so much of a gap. */
const SLACK_MS = 1000;

/** Moves a time on to a later tick, and a little towards where that was seen. */
function follow(expected: number, seen: number, tolerance: number): number {
  return Math.abs(seen - expected) < tolerance ? expected + (seen - expected) / SMOOTHING : seen;
}

export class Ticks {
  /** When to draw the values of the newest tick. */
  drawAt = -Infinity;
  /** The newest from the relay, and when it should have come. */
  private heard = 0;
  private heardAt = -Infinity;
  private given = -Infinity;
  private periodMs = 1;
  private paused = false;

  /** When the game's next tick is due. One that has been heard is due at once, so it needs no timer. */
  get dueAt(): number {
    const ahead = this.given + 1 - this.heard;
    if (this.given === -Infinity || this.paused || ahead > this.slack) return Infinity;
    return ahead > 0 ? this.heardAt + ahead * this.periodMs : -Infinity;
  }

  /** `afresh` for the first on a connection. */
  observe(tick: number, afresh: boolean, periodMs: number, jitterMs: number, now: number): void {
    const delay = Math.min(DRAW_TICKS_MIN * periodMs + 2 * jitterMs, DRAW_TICKS_MAX * periodMs);
    const passed = (tick - this.heard) * periodMs;
    const tolerance = afresh ? 0 : 2 * delay;
    this.heardAt = follow(this.heardAt + passed, now, tolerance);
    this.drawAt = follow(this.drawAt + passed, now + delay, tolerance);
    this.periodMs = periodMs;
    this.heard = tick;
    if (Math.abs(tick - this.given) > this.slack) this.given = tick - 1;
  }

  /** While the room is paused, the game is given no ticks. */
  notePause(paused: boolean): void {
    this.paused = paused;
    if (paused) this.given = this.heard;
  }

  give(): number {
    return ++this.given;
  }

  private get slack(): number {
    return Math.ceil(SLACK_MS / this.periodMs);
  }
}
