/**
 * The room's frame as a smooth number, and how far ahead of it inputs are due. It rests on the relay's echo of the
 * client's clock, which no late timer can distort.
 */

import { ahead16 } from "../wire/bytes.js";
import { type Downlink, STAMPS_PER_MS } from "../wire/datagram.js";
import type { Link } from "../wire/link.js";

const SAMPLES_AVERAGED = 16;
const MARGIN_MS = 2;
const SILENCE_MS = 250;
/** A longer gap between readings is a hiccup, for which no margin is kept. */
const READ_GAP_MS_MAX = 50;
const NEED_LIFE_MS = 1000;
const SHARED_LEAD_MS_DEFAULT = 100;
const SETTLE_MS = 200;
const JUMP_MS = 100;
const SLEW_MAX = 0.05;
/** A game that corrects this share of its error in each frame settles quickly, without swinging. */
const SPEED_PER_FRAME = 1 / 16;
const SPEED_CHANGE_MAX = 0.1;

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(value, high));
}

/** While it runs, its frames rise smoothly, at within 5% of the tick rate. They jump only after 100 ms of error. */
export interface Clock {
  /** False while the room is not started, paused or holding a frame, or the relay is silent. */
  running: boolean;
  /** The relay seals frame n as this passes n. */
  frame: number;
  /** The input for frame n is due at the first reading that is n or more. */
  inputFrame: number;
}

/** From 0.9 to 1.1: how fast a game at `gameFrame` should run to keep to `inputFrame`. */
export function clockSpeed({ running, inputFrame }: Clock, gameFrame: number): number {
  return 1 + clamp(running ? (inputFrame - gameFrame) * SPEED_PER_FRAME : 0, -SPEED_CHANGE_MAX, SPEED_CHANGE_MAX);
}

export class FrameClock {
  /** How long before a seal this client must take its input; 0 until the clock is read. */
  needMs = 0;
  /** The frames that the game can be ahead of the confirmed ones, if that is known. */
  windowFrames: number | undefined;
  private periodMs = 0;
  private nextFrame = 0;
  private heardAt = 0;
  /** Since the relay last began to seal; 0 while it does not. */
  private samples = 0;
  /** When a datagram would have left to reach the seal of frame 0, and how much that varies. */
  private origin = 0;
  private spreadMs = 0;
  private last: Clock = { running: false, frame: -1, inputFrame: -1 };
  private readAt = -Infinity;
  private readGapMs = 0;
  /** With previews all take their inputs as early as the slowest, so that they play in step. */
  private slowest = { seat: -1, needMs: 0, heardAt: -Infinity };

  connect(tickHz: number, nextFrame: number): void {
    this.periodMs = 1000 / tickHz;
    this.nextFrame = nextFrame;
    this.samples = 0;
  }

  /** From each datagram that is the newest so far. */
  observe({ nextFrame, untilSealMs, link: { echo } }: Downlink, link: Link, now: number): void {
    this.nextFrame += ahead16(nextFrame, this.nextFrame);
    this.heardAt = now;
    if (untilSealMs === undefined || !link.isEchoed) {
      this.samples = 0;
      return;
    }
    const stamps = Math.floor(now * STAMPS_PER_MS);
    const echoedAt = (stamps - ahead16(stamps & 0xffff, echo)) / STAMPS_PER_MS;
    const errorMs = echoedAt + untilSealMs - this.nextFrame * this.periodMs - this.origin;
    if (this.samples > 0) this.spreadMs += (Math.min(Math.abs(errorMs), JUMP_MS) - this.spreadMs) / SAMPLES_AVERAGED;
    this.samples = Math.min(this.samples + 1, SAMPLES_AVERAGED);
    this.origin += errorMs / this.samples;
  }

  noteNeed(seat: number, needMs: number, now: number): void {
    const { slowest } = this;
    if (seat !== slowest.seat && needMs < slowest.needMs && now < slowest.heardAt + NEED_LIFE_MS) return;
    this.slowest = { seat, needMs, heardAt: now };
  }

  /** Without a link it stands. */
  read(link: Link | undefined, now: number): Clock {
    const { periodMs } = this;
    const gapMs = now - this.readAt;
    this.readAt = now;
    if (gapMs <= READ_GAP_MS_MAX) this.readGapMs = Math.max(gapMs, this.readGapMs * (1 - gapMs / 1000));
    if (!link || this.samples === 0 || now > this.heardAt + periodMs + SILENCE_MS) {
      this.last = { running: false, frame: this.nextFrame - 1, inputFrame: this.nextFrame - 1 };
      return { ...this.last };
    }
    // An input waits for the next reading, and on a lossy link its repeat must make the seal too.
    const repeatMs = link.lostLately ? Math.max(periodMs / 4, this.readGapMs) : 0;
    this.needMs = link.rttMs / 2 + 3 * this.spreadMs + MARGIN_MS + this.readGapMs + repeatMs;
    const leadMs = Math.max(this.needMs, this.sharedLeadMs(link, now));
    const frame = (now - this.origin - link.rttMs / 2) / periodMs;
    this.last = {
      running: true,
      frame: this.follow(this.last.frame, frame, gapMs),
      inputFrame: this.follow(this.last.inputFrame, frame + leadMs / periodMs, gapMs),
    };
    return { ...this.last };
  }

  /** One slow player must not push this game beyond what it can predict. */
  private sharedLeadMs({ rttMs }: Link, now: number): number {
    const limitMs = this.windowFrames === undefined
      ? SHARED_LEAD_MS_DEFAULT
      : (this.windowFrames - 1) * this.periodMs - rttMs / 2 - this.readGapMs;
    return now < this.slowest.heardAt + NEED_LIFE_MS ? Math.min(this.slowest.needMs, limitMs) : 0;
  }

  private follow(frame: number, target: number, gapMs: number): number {
    const frames = gapMs / this.periodMs;
    const error = target - (frame + frames);
    if (!this.last.running || Math.abs(error) * this.periodMs > JUMP_MS) return target;
    return frame + frames + clamp(error * gapMs / (gapMs + SETTLE_MS), -SLEW_MAX * frames, SLEW_MAX * frames);
  }
}
