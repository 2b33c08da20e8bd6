/** What a game gives a session, and what it gets. */

import type { Data } from "../base/arguments.js";
import type { Entry } from "../wire/entries.js";

export const PREDICTION_MAX = 64;
export const INPUT_DELAY_MAX = 64;

export interface PlayerInput {
  seat: number;
  /** Otherwise it is predicted. A right prediction is not stepped again, so no rule may read this. */
  confirmed: boolean;
  /** The game's `inputBytes`; zeros at first, and while the player is away. Do not change it. */
  data: Uint8Array;
}

export interface Step {
  frame: number;
  /** Only `start`, `seat`, `joined`, `away`, `left`, `paused`, `resumed` and `end`. */
  entries: Entry[];
  /** One for each who has joined and not left, by seat. */
  inputs: PlayerInput[];
  /**
   * Whether to play the sound or effect that `key` stands for. False if a step that was rolled back played it, within
   * 4 frames of this one, and while catching up.
   */
  once(key: number | string): boolean;
}

/** A replay's frame, or a room's. */
export interface ConfirmedFrame {
  number: number;
  entries: Entry[];
}

export interface Game {
  /** 1 to 1,024. */
  readonly inputBytes: number;
  /** Equal states must give equal bytes. The session keeps them, so give new ones each time. */
  save(): Uint8Array;
  /** Throw if the bytes are no state: a snapshot's come from other players. Do not change or keep them. */
  load(state: Uint8Array): void;
  step(step: Step): void;
  /** Asked once for a frame. One who only watches needs none. */
  input?(frame: number, seat: number): Data;
  /**
   * A frame has become final, and these are all its entries. Also told the `start`, `seat`, `joined` and `away`
   * entries of a snapshot that has been loaded. The game's state may be that of a later frame.
   */
  confirm?(frame: ConfirmedFrame): void;
}

export interface SessionOptions {
  /** Frames between an input and its step. */
  inputDelay?: number;
  /** Frames beyond the confirmed ones. The default, 0, is plain lockstep. */
  maxPrediction?: number;
  /** The most that one update confirms. The default is 64. */
  catchUpFrames?: number;
  /** Without a room: rolls back at each frame, by up to `maxPrediction`, and compares. */
  syncTest?: boolean;
}

export interface SessionInfo {
  /** That the game's state has, and that are final. */
  frames: number;
  confirmedFrames: number;
  /** From 0 to 1: how far to draw between the last two states. */
  fraction: number;
  ended: boolean;
  rollbacks: number;
  framesRolledBack: number;
  deepestRollback: number;
  /** This player's, which missed their frames. */
  lateInputs: number;
  /** After desyncs. */
  reloads: number;
  /** After `out_of_sync`: the first frame whose state came out otherwise, and where in it. */
  mismatch?: { frame: number; byte: number };
}
