/**
 * A session runs a game's simulation for it: it sends one input a tick, predicts, rolls back, and sees to hashes,
 * snapshots, late joins, forks and desyncs.
 */

import { checkInteger } from "../base/arguments.js";
import type { Client } from "../core/client.js";
import { INPUT_MAX } from "../core/outbound.js";
import { TickrelayError } from "../wire/errors.js";
import {
  type ConfirmedFrame, type Game, INPUT_DELAY_MAX, PREDICTION_MAX, type SessionInfo, type SessionOptions,
} from "./game.js";
import { Offline } from "./offline.js";
import { Online } from "./online.js";
import { Timeline } from "./timeline.js";

const CATCH_UP_FRAMES = 64;

/** A `Room`, or for a `Client` with a transport of your own, `{ attachSession: () => ({ client, now }) }`. */
export interface SessionRoom {
  /** The room calls `update` if the game leaves frames waiting, as in a hidden tab. */
  attachSession(update: () => void): { client: Client; now: () => number };
}

export class Session {
  private readonly timeline: Timeline;
  private readonly offline: Offline | undefined;
  private readonly online: { client: Client; now: () => number; driver: Online } | undefined;
  /** An error that left the game's state unknown. */
  private failure: { error: unknown } | undefined;

  /** Saves the game, as the state before frame 0. Without a room, it is driven by `play()` or `playLocal()`. */
  constructor(room: SessionRoom | undefined, game: Game, options: SessionOptions = {}) {
    checkInteger("inputBytes", game.inputBytes, 1, INPUT_MAX);
    const settings = {
      inputDelay: checkInteger("inputDelay", options.inputDelay ?? 0, 0, INPUT_DELAY_MAX),
      maxPrediction: checkInteger("maxPrediction", options.maxPrediction ?? 0, 0, PREDICTION_MAX),
      catchUpFrames: checkInteger("catchUpFrames", options.catchUpFrames ?? CATCH_UP_FRAMES, 1, 0xffffffff),
      syncTest: options.syncTest ?? false,
    };
    if (room && settings.syncTest) throw new TickrelayError("invalid", "syncTest: only without a room");
    this.timeline = new Timeline(game, settings.maxPrediction);
    if (room) {
      const attached = room.attachSession(() => this.updateUnasked());
      this.online = { ...attached, driver: new Online(attached.client, this.timeline, settings) };
    } else {
      this.offline = new Offline(this.timeline, settings.syncTest);
    }
  }

  get info(): SessionInfo {
    return { ...this.timeline.info };
  }

  /** What ended the session, if the game or a snapshot did. */
  get error(): unknown {
    return this.failure?.error;
  }

  /** After the newest confirmed frame. Not within a step. */
  get confirmedState(): Uint8Array {
    this.checkIdle();
    return this.timeline.state(this.timeline.info.confirmedFrames);
  }

  /**
   * Call it once a drawn frame. If the game throws, the session leaves the room, as `disconnect()` does, and throws
   * the same from then on. It throws `too_large`, and goes on, if the room's `snapshot_kb` is too small.
   */
  update(): void {
    if (!this.online) throw new TickrelayError("not_allowed", "a session without a room is driven by play()");
    const { driver } = this.advance(this.online);
    const { problem } = driver;
    driver.problem = undefined;
    if (problem) throw problem;
  }

  /** Steps a replay's next frame. A sync test that fails throws `out_of_sync`. */
  play(frame: ConfirmedFrame): void {
    const { withoutRoom } = this;
    this.timeline.checkIsNext(frame);
    this.run(() => withoutRoom.play(frame));
  }

  /** Steps a frame that is made of the game's own inputs for so many seats. */
  playLocal(players: number): void {
    this.play(this.withoutRoom.localFrame(players));
  }

  private advance(online: NonNullable<typeof this.online>): typeof online {
    online.client.advance(online.now());
    this.run(() => online.driver.update());
    online.client.wake();
    return online;
  }

  /** Nobody is there to catch an error, so it waits in `error` and for the game's next `update()`. */
  private updateUnasked(): void {
    try {
      if (this.online) this.advance(this.online);
    } catch (error) {
      if (!this.failure) throw error;
    }
  }

  private get withoutRoom(): Offline {
    if (!this.offline) throw new TickrelayError("not_allowed", "a session in a room is driven by update()");
    this.checkIdle();
    return this.offline;
  }

  private checkIdle(): void {
    if (this.failure) throw this.failure.error;
    if (this.timeline.isStepping) throw new TickrelayError("not_allowed", "this cannot be called within a step");
  }

  private run(work: () => void): void {
    this.checkIdle();
    try {
      work();
    } catch (error) {
      this.failure = { error };
      this.online?.client.disconnect();
      throw error;
    }
  }
}
