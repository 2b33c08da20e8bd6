/** The room's log as this client has it, across connections. It fills the frame queue and the recovery log. */

import { bytesToHex, hexToBytes } from "@noble/hashes/utils";
import { assert, TickrelayError } from "../wire/errors.js";
import { Reader } from "../wire/bytes.js";
import { type Entry, readWholeEntries } from "../wire/entries.js";
import { FINGERPRINT_BYTES, type Position, type Welcome } from "../wire/handshake.js";
import type { Reason } from "../wire/names.js";
import type { WholeFrame } from "./assembly.js";
import { FrameQueue } from "../base/frame-queue.js";
import { RecoveryLog } from "../base/recovery-log.js";

/** The last frame that a saved state includes, and that frame's fingerprint. */
export interface Resume {
  frame: number;
  /** Without it, a fork goes unnoticed. */
  fingerprint?: string;
}

function positionAfter({ frame, fingerprint = "00".repeat(FINGERPRINT_BYTES) }: Resume): Position {
  if (frame !== frame >>> 0 || !/^[0-9a-f]{16}$/.test(fingerprint)) {
    throw new TickrelayError("invalid", "resume: give the number and the fingerprint of a frame or snapshot event");
  }
  return { frame: frame + 1, fingerprint: hexToBytes(fingerprint) };
}

export class Log {
  readonly frames: FrameQueue;
  readonly recoveryLog = new RecoveryLog();
  /** Where a join goes on from. Undefined if the game has no state to go on with. */
  position: Position | undefined;
  /** Why the room ended, once the log says that it has. */
  endReason: Reason | undefined;

  /** While `isGameLoading`, the frames stay queued. */
  constructor(resume: Resume | undefined, playoutMs: number, public isGameLoading = false) {
    this.position = resume && positionAfter(resume);
    this.frames = new FrameQueue(this.position?.frame ?? 0, playoutMs);
  }

  /** It may not, if frames of the old connection have been taken since the JOIN left. */
  goesOnWith({ forked, snapshotSize, firstFrame }: Welcome): boolean {
    return forked || snapshotSize > 0 || (this.position?.frame ?? firstFrame) === firstFrame;
  }

  connect(welcome: Welcome): void {
    this.isGameLoading &&= !welcome.stateRoom;
    if (welcome.forked) {
      this.startOver();
      this.frames.push({ type: "forked", frame: welcome.firstFrame });
    }
    this.recoveryLog.connect(welcome);
    if (welcome.snapshotSize === 0) this.moveTo(welcome.firstFrame, welcome.anchor);
  }

  startOver(): void {
    this.position = this.endReason = undefined;
    this.frames.startOver();
  }

  takeSnapshot(bytes: Uint8Array, { firstFrame, anchor }: Welcome): void {
    const reader = new Reader(bytes);
    const entries = readWholeEntries(reader.bytes(reader.u32()));
    const fingerprint = this.moveTo(firstFrame, anchor);
    this.frames.push({ type: "snapshot", frame: firstFrame - 1, state: reader.rest().slice(), entries, fingerprint });
  }

  /** `liveAt` is when the frame came, unless it is part of a catch-up. */
  takeFrame({ number, entries: bytes, chain, records }: WholeFrame, welcome: Welcome, liveAt?: number): Entry[] {
    assert(number === this.position?.frame);
    const entries = readWholeEntries(bytes);
    const inputs = entries.filter((entry) => entry.type === "input");
    const fingerprint = this.moveTo(number + 1, chain);
    const afterPause = entries.some(({ type }) => type === "resumed");
    const dueAt = liveAt === undefined ? 0 : this.frames.releaseTime(liveAt, 1000 / welcome.tickHz, afterPause);
    this.frames.push({ type: "frame", number, entries, inputs, fingerprint }, bytes.length, dueAt);
    this.recoveryLog.takeFrame(records, welcome);
    this.endReason ??= entries.find((entry) => entry.type === "end")?.reason;
    return entries;
  }

  /** Gives the fingerprint as the game sees it. */
  private moveTo(frame: number, chain: Uint8Array): string {
    this.position = { frame, fingerprint: chain.subarray(0, FINGERPRINT_BYTES) };
    return bytesToHex(this.position.fingerprint);
  }
}
