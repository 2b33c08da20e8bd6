/** A session in a room: the clock says what is due, and the log what is final. */

import { checkSize, copyOf } from "../base/arguments.js";
import type { Frame, Snapshot } from "../base/events.js";
import { clamp, type Clock } from "../base/frame-clock.js";
import type { Client } from "../core/client.js";
import { StateHash } from "../determinism/hash.js";
import type { Entry } from "../wire/entries.js";
import { TickrelayError } from "../wire/errors.js";
import type { Welcome } from "../wire/handshake.js";
import type { SessionOptions } from "./game.js";
import { EARLY_FRAMES } from "./inputs.js";
import type { Timeline } from "./timeline.js";

/** With input delay, frames may come before they are due. They wait at most this part of a second. */
const HELD_PER_SECOND = 4;

export class Online {
  /** Why the newest snapshot could not be offered. The session goes on. */
  problem: Error | undefined;
  private readonly firstState: Uint8Array;
  private nextInputFrame = 0;
  /** Earlier frames' verdicts were on a state that has been replaced. */
  private desyncsFrom = 0;
  /** The frame that the relay found wrong. */
  private oddSince = Infinity;
  /** When the newest step was due. */
  private steppedAt = -Infinity;

  constructor(
    private readonly client: Client,
    private readonly timeline: Timeline,
    private readonly options: Required<SessionOptions>,
  ) {
    if (client.hasSession || client.log.frames.nextFrame > 0 || client.welcome?.stateRoom) {
      throw new TickrelayError("not_allowed", "a session needs a lockstep room that has given no frame to anyone else");
    }
    this.firstState = timeline.state(0);
    client.hasSession = true;
    client.frameClock.windowFrames = Math.max(options.maxPrediction + options.inputDelay, 1);
  }

  update(): void {
    const { client, timeline, options } = this;
    const { info } = timeline;
    const { welcome } = client;
    if (!welcome) return;
    const clock = client.readClock();
    const isTimed = clock.running && welcome.role !== "spectator";
    const inputsDue = isTimed ? Math.floor(clock.inputFrame) + 1 : 0;
    const stepsDue = inputsDue - options.inputDelay;
    const overdue = client.relayFrame - Math.floor(welcome.tickHz / HELD_PER_SECOND);
    const framesBefore = info.frames;

    this.takeLog(welcome, isTimed ? Math.max(stepsDue, overdue) : Infinity);
    for (let preview; (preview = client.takePreview(info.confirmedFrames));) {
      const { frame, seat, data } = preview;
      if (frame < info.confirmedFrames + EARLY_FRAMES) timeline.inputs.noteEarly(frame, seat, data);
    }
    if (!timeline.isCatchingUp && info.confirmedFrames > 0 && !info.ended) {
      this.sendInputs(welcome, inputsDue);
      timeline.predict(Math.min(Math.max(framesBefore, stepsDue), info.confirmedFrames + options.maxPrediction));
    }
    this.updateFraction(clock, info.frames !== framesBefore, 1000 / welcome.tickHz);
  }

  private takeLog(welcome: Welcome, endFrame: number): void {
    const { client, timeline } = this;
    for (let left = this.options.catchUpFrames, event; left > 0 && (event = client.takeFromLog(endFrame)); left--) {
      timeline.isCatchingUp = client.log.frames.progress < 1;
      if (event.type === "forked") this.startOver();
      else if (event.type === "snapshot") this.loadSnapshot(event);
      else this.takeFrame(welcome, event);
    }
    timeline.isCatchingUp = client.log.frames.progress < 1;
  }

  private noteReplacement(): void {
    this.desyncsFrom = this.client.relayFrame;
    this.oddSince = Infinity;
  }

  private startOver(): void {
    this.timeline.inputs.standing = [];
    this.timeline.restart(0, this.firstState);
  }

  private loadSnapshot({ frame, state, entries }: Snapshot): void {
    const { timeline } = this;
    timeline.restart(frame + 1, timeline.inputs.takeSnapshot(frame + 1, state));
    this.noteReplacement();
    timeline.game.confirm?.({ number: frame, entries });
  }

  private takeFrame(welcome: Welcome, frame: Frame): void {
    const { client, timeline } = this;
    const { number, entries, inputs } = frame;
    if (number === 0 && timeline.info.confirmedFrames > 0) this.startOver();
    if (number === 0) this.noteReplacement();
    const own = timeline.inputs.earlySequence(number, client.seat);
    const isLate = own !== undefined && !inputs.some(({ seat, sequence }) => seat === client.seat && sequence === own);
    if (isLate && !timeline.isCatchingUp) timeline.info.lateInputs++;

    timeline.confirm(frame);
    if (client.wantsHash(number)) client.reportHash(number, new StateHash().bytes(timeline.state(number + 1)).value());
    if (entries.some((entry) => this.callsForReload(welcome, entry, number)) && !timeline.info.ended) {
      timeline.info.reloads++;
      client.reload();
    } else if (entries.some(({ type }) => type === "snapshotWanted") && client.mayReportOn(number)) {
      this.offerSnapshot(number);
    }
  }

  private offerSnapshot(frame: number): void {
    const snapshot = this.timeline.inputs.snapshotOf(this.timeline.state(frame + 1));
    try {
      this.client.offerSnapshot(frame, snapshot);
    } catch (error) {
      if (!(error instanceof TickrelayError)) throw error;
      this.problem = error;
    }
  }

  /** Without snapshots a reload starts from frame 0, which a game that errs again would do for ever. */
  private callsForReload({ snapshotLimit }: Welcome, entry: Entry, frame: number): boolean {
    if (entry.type === "snapshotKept") return entry.frame >= this.oddSince;
    // In a tie, the next snapshot to be kept may be one opponent's alone.
    if (entry.type !== "desync" || entry.tie) return false;
    if (frame < this.desyncsFrom || !entry.seats.includes(this.client.seat)) return false;
    this.oddSince = entry.frame;
    return snapshotLimit === 0 && this.timeline.info.reloads === 0;
  }

  /** One for each frame before `due`, unless that is known to be sealed. */
  private sendInputs({ role, waits }: Welcome, due: number): void {
    const { client, timeline } = this;
    const { game, info, inputs } = timeline;
    if (!game.input || role === "spectator" || client.isOver || client.log.endReason) return;
    // The clock stands while a frame is held for this very input.
    const awaited = waits ? info.confirmedFrames + this.options.inputDelay + 1 : 0;
    const end = Math.min(Math.max(due, awaited), info.confirmedFrames + EARLY_FRAMES);
    for (let frame = Math.max(this.nextInputFrame, client.relayFrame); frame < end; this.nextInputFrame = ++frame) {
      const [data, sequence] = [copyOf(game.input(frame, client.seat)), client.inputs.next];
      checkSize("the input (see the game's inputBytes)", data, game.inputBytes);
      if (client.sendInput(data, frame)) inputs.noteEarly(frame, client.seat, data, sequence);
      else info.lateInputs++;
    }
  }

  /** A step that waited for its frame, and not for the clock, counts from when it was made. */
  private updateFraction({ running, inputFrame }: Clock, hasStepped: boolean, periodMs: number): void {
    const { info } = this.timeline;
    const { now } = this.client;
    const fraction = inputFrame + 1 - this.options.inputDelay - info.frames;
    if (running && fraction >= 0 && fraction < 1) this.steppedAt = now - fraction * periodMs;
    else if (hasStepped) this.steppedAt = now;
    info.fraction = clamp((now - this.steppedAt) / periodMs, 0, 1);
  }
}
