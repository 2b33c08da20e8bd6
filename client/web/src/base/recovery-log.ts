/** What a standby restores the room from: a checkpoint, and the log from there to a claim. */

import { equal, NO_BYTES, Writer } from "../wire/bytes.js";
import type { LogRecord } from "../wire/datagram.js";
import type { Checkpoint, Claim } from "../wire/failover.js";
import type { Welcome } from "../wire/handshake.js";
import { History } from "./history.js";

const KB = 1024;
export const EVIDENCE_MAX = 2048 * KB;
const BLOCK_MAX = 128 * KB;
const KEPT_KB = { min: 2048, max: 16384 };
/** Records from before the checkpoint, for players who are behind. */
const LEAD_RECORDS = 30;

export class RecoveryLog {
  private history = new History(0, NO_BYTES);
  private proven: Claim | undefined;
  /** The newest checkpoint that the claim has reached, and one that it has not. */
  private reached: Checkpoint | undefined;
  private ahead: Checkpoint | undefined;

  /** The furthest that can be backed up. */
  get claim(): Claim | undefined {
    return this.reached && this.reached.position.record >= this.history.first ? this.proven : undefined;
  }

  /** All is forgotten unless the connection goes on where the kept log ends. */
  connect({ firstRecord, anchor, forked }: Welcome): void {
    this.ahead = undefined;
    if (!forked && firstRecord === this.history.end && equal(anchor, this.history.chain)) return;
    this.history = new History(firstRecord, anchor);
    this.proven = this.reached = undefined;
  }

  takeFrame(records: LogRecord[], { keyId, epoch, run, historyKb }: Welcome): void {
    const budgetBytes = Math.min(Math.max(historyKb, KEPT_KB.min), KEPT_KB.max) * KB;
    for (const record of records) this.history.append(record, budgetBytes);
    const { proof, chain } = records[records.length - 1];
    if (proof) this.proven = { keyId, epoch, run, record: this.history.end, chain, proof };
    this.promote();
  }

  takeCheckpoint(checkpoint: Checkpoint): void {
    if (checkpoint.isWhole) this.ahead = checkpoint;
    else this.ahead = this.reached = undefined;
    this.promote();
  }

  /** The answer to a SUMMONS. For a record that is not the claim's, it is history alone. */
  gather(record: number): Uint8Array {
    const checkpoint = this.claim?.record === record ? this.reached : undefined;
    const front = new Writer().u32(checkpoint?.bytes.length ?? 0).bytes(checkpoint?.bytes ?? NO_BYTES);
    const [from, limit] = checkpoint ? [checkpoint.position.record - LEAD_RECORDS, EVIDENCE_MAX] : [0, BLOCK_MAX];
    return front.bytes(this.history.block(from, record, limit - front.size)).finish();
  }

  /** The answer to HISTORY_WANTED. */
  historyBefore(record: number): Uint8Array {
    return this.history.block(0, record, BLOCK_MAX);
  }

  private promote(): void {
    if (!this.ahead || this.ahead.position.record > this.history.end) return;
    const { position } = this.ahead;
    // In a room that seals nothing, the checkpoint's own proof is the only one to come.
    if (!this.proven || this.proven.record <= position.record) {
      if (!equal(this.history.chainBefore(position.record) ?? NO_BYTES, position.chain)) return;
      this.proven = position;
    }
    this.reached = this.ahead;
    this.ahead = undefined;
  }
}
