/** The frames, snapshots and forks that wait for the game, and its progress towards the present. */

import type { RoomEvent } from "./events.js";

export type LogEvent = Extract<RoomEvent, { type: "frame" | "snapshot" | "forked" }>;

/** Beyond this, the rest of the log waits at the relay. */
const QUEUED_BYTES_MAX = 8 * 1024 * 1024;
/** Roughly what the objects of a frame or an entry take. */
const OBJECT_BYTES = 200;
/** A game is live once it is this close, so it need not ever empty its queue of frames. */
const LIVE_LAG_MS = 500;
const BEHIND_LAG_MS = 1000;
/** Frames leave a little more than a period apart, so that the buffer refills after the path has got slower. */
const STRETCH = 1 + 1 / 256;

export class FrameQueue {
  private queue: { event: LogEvent; dueAt: number; size: number }[] = [];
  private size = 0;
  /** Undefined while the game is live. */
  private catchUp: { from: number; percent: number } | undefined;
  private toldProgress: number | undefined;
  private lastReleaseAt = -Infinity;

  /** `nextFrame` is the next that the game will be given. */
  constructor(public nextFrame: number, readonly playoutMs: number) {
    this.catchUp = { from: nextFrame, percent: 0 };
  }

  get isFull(): boolean {
    return this.size > QUEUED_BYTES_MAX;
  }

  get progress(): number {
    return this.catchUp ? this.catchUp.percent / 100 : 1;
  }

  get deadline(): number {
    return this.queue.length > 0 ? this.queue[0].dueAt : Infinity;
  }

  /** With a playout buffer frames leave a period apart, as long as none waits longer than the buffer. */
  releaseTime(now: number, periodMs: number, afterPause: boolean): number {
    const evenAt = this.lastReleaseAt + periodMs * STRETCH;
    const isDrained = afterPause || evenAt + Math.max(this.playoutMs, 4 * periodMs) < now;
    this.lastReleaseAt = Math.min(isDrained ? Infinity : evenAt, now + this.playoutMs);
    return this.lastReleaseAt;
  }

  push(event: LogEvent, bytes = 0, dueAt = 0): void {
    const size = bytes + OBJECT_BYTES * (1 + ("entries" in event ? event.entries.length : 0));
    this.queue.push({ event, dueAt, size });
    this.size += size;
  }

  /** Drops all but a fork's event. */
  drop(): void {
    this.queue = this.queue.filter(({ event }) => event.type === "forked");
    this.size = this.queue.reduce((sum, { size }) => sum + size, 0);
  }

  startOver(): void {
    this.drop();
    this.nextFrame = 0;
    this.toldProgress = undefined;
    this.catchUp = { from: 0, percent: 0 };
  }

  /** Gives no frame from `endFrame` on. */
  next(now: number, endFrame = Infinity): LogEvent | undefined {
    if (this.queue.length === 0 || this.deadline > now) return undefined;
    if (this.queue[0].event.type === "frame" && this.queue[0].event.number >= endFrame) return undefined;
    const [{ event, size }] = this.queue.splice(0, 1);
    this.size -= size;
    if (event.type === "frame") this.nextFrame = event.number + 1;
    if (event.type === "snapshot") {
      this.nextFrame = event.frame + 1;
      if (this.catchUp) this.catchUp.from = this.nextFrame;
    }
    return event;
  }

  /** `downloaded` is the progress of the connection's snapshot, if it has one, which counts for half. */
  track(relayFrame: number, periodMs: number, downloaded: number | undefined, hasReceivedAll: boolean): void {
    const behindMs = (relayFrame - this.nextFrame) * periodMs - this.playoutMs;
    const awaitsSnapshot = (downloaded ?? 1) < 1 || this.queue.length > 0 && this.queue[0].event.type !== "frame";
    if (awaitsSnapshot || behindMs > BEHIND_LAG_MS + periodMs) this.catchUp ??= { from: this.nextFrame, percent: 0 };
    if (!this.catchUp) return;
    if (!awaitsSnapshot && hasReceivedAll && behindMs <= LIVE_LAG_MS) {
      this.catchUp = undefined;
      return;
    }
    const { from } = this.catchUp;
    const played = awaitsSnapshot ? 0 : (this.nextFrame - from) / (relayFrame - from);
    const percent = Math.floor(100 * (downloaded === undefined ? played : (downloaded + played) / 2));
    if (percent > this.catchUp.percent) this.catchUp.percent = Math.min(99, percent);
  }

  /** An event whenever the progress has changed. */
  nextProgress(): RoomEvent | undefined {
    if (this.progress === this.toldProgress) return undefined;
    this.toldProgress = this.progress;
    return { type: "progress", progress: this.progress };
  }
}
