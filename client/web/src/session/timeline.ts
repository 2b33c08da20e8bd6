/**
 * The frames that the game has stepped: confirmed ones, and after them predicted ones. "State n" is the game's before
 * frame n. It is saved only if a prediction starts from it or somebody asks, so plain lockstep saves next to none.
 */

import type { Entry } from "../wire/entries.js";
import { assert, TickrelayError } from "../wire/errors.js";
import { Effects } from "./effects.js";
import type { ConfirmedFrame, Game, SessionInfo } from "./game.js";
import { areEqual, Inputs, type InputSet } from "./inputs.js";

export class Timeline {
  readonly info: SessionInfo = {
    frames: 0, confirmedFrames: 0, fraction: 0, ended: false, rollbacks: 0, framesRolledBack: 0, deepestRollback: 0,
    lateInputs: 0, reloads: 0,
  };

  readonly inputs: Inputs;
  /** The rings have a slot for each frame from the newest confirmed one on. */
  readonly ringSize: number;
  isCatchingUp = false;
  isStepping = false;
  private readonly states: ({ number: number; bytes: Uint8Array } | undefined)[] = [];
  private readonly used: InputSet[] = [];
  private readonly effects: Effects;

  constructor(readonly game: Game, maxPrediction: number) {
    this.ringSize = Math.max(maxPrediction, 1) + 1;
    this.inputs = new Inputs(game.inputBytes);
    this.effects = new Effects(this.ringSize);
  }

  /** The state must be the game's present one, or have been saved. */
  state(number: number): Uint8Array {
    const saved = this.states[number % this.ringSize];
    if (saved?.number === number) return saved.bytes;
    assert(number === this.info.frames);
    const bytes = this.game.save();
    this.states[number % this.ringSize] = { number, bytes };
    return bytes;
  }

  /** Forgets all frames, and makes these bytes state `number`. */
  restart(number: number, state: Uint8Array): void {
    this.states.length = 0;
    this.effects.forget();
    this.game.load(state);
    Object.assign(this.info, { frames: number, confirmedFrames: number, ended: false });
  }

  rollBack(number: number): void {
    const { info } = this;
    assert(number < info.frames);
    info.rollbacks++;
    info.framesRolledBack += info.frames - number;
    info.deepestRollback = Math.max(info.deepestRollback, info.frames - number);
    this.game.load(this.state(number));
    info.frames = number;
    this.effects.rollBack(number);
  }

  /** By default with the inputs that the frame last had. */
  step(confirmed: boolean, entries: Entry[], inputSet = this.usedFor(this.info.frames)): void {
    const frame = this.info.frames;
    const inputs = inputSet.flatMap((data, seat) => [{ seat, confirmed, data }]);
    this.used[frame % this.ringSize] = inputSet;
    this.isStepping = true;
    this.game.step({ frame, entries, inputs, once: (key) => !this.isCatchingUp && this.effects.isNew(key, frame) });
    this.isStepping = false;
    this.states[++this.info.frames % this.ringSize] = undefined;
  }

  checkIsNext({ number }: ConfirmedFrame): void {
    const next = this.info.confirmedFrames;
    if (number !== next) throw new TickrelayError("invalid", `frame ${next} is next, not ${number}`);
  }

  /** Gives the entries that the frame's step gets. */
  confirm(frame: ConfirmedFrame): Entry[] {
    const { info, inputs } = this;
    this.checkIsNext(frame);
    const entries = inputs.takeFrame(frame.number, frame.entries);
    if (frame.number < info.frames && (entries.length > 0 || !areEqual(this.usedFor(frame.number), inputs.standing))) {
      this.rollBack(frame.number);
    }
    if (frame.number === info.frames) this.step(true, entries, inputs.standing);
    info.confirmedFrames++;
    info.ended ||= entries.some(({ type }) => type === "end");
    this.game.confirm?.(frame);
    return entries;
  }

  /** Corrects the predictions so far, and adds more until the game has `frames`. */
  predict(frames: number): void {
    const { info } = this;
    for (let frame = info.confirmedFrames; frame < info.frames; frame++) {
      if (!areEqual(this.usedFor(frame), this.prediction(frame))) this.rollBack(frame);
    }
    while (info.frames < frames) {
      this.state(info.frames);
      this.step(false, [], this.prediction(info.frames));
    }
  }

  private usedFor(frame: number): InputSet {
    return this.used[frame % this.ringSize];
  }

  private prediction(frame: number): InputSet {
    const isFirst = frame === this.info.confirmedFrames;
    return this.inputs.predict(frame, isFirst ? this.inputs.standing : this.usedFor(frame - 1));
  }
}
