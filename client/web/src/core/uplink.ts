/** Decides when a connection sends an UPLINK, and which parts it has. */

import { NO_BYTES, Writer } from "../wire/bytes.js";
import { PART, UPLINK_PARTS_MAX } from "../wire/datagram.js";
import type { Extension } from "../base/extension.js";
import type { Link } from "../wire/link.js";
import { type Outbound, REPORT } from "./outbound.js";
import type { TickClock } from "../base/tick-clock.js";

const IDLE_HEARTBEAT_MS = 250;
/** However slowly the room ticks, since a seat can be away after a second. */
export const LONGEST_QUIET_MS = 400;
/** The protocol's advice, and as much again for JavaScript's late timers. */
const MARGIN_MS = 4;
const DATAGRAMS_A_PASS = 8;
/** Capped, so that one hiccup does not slow a whole upload. */
const UPLOAD_SLACK_MS = { min: 20, max: 150 };

export class Uplink {
  private lastTickAt = -Infinity;
  private answerAt = Infinity;
  /** When the inputs go out between two ticks: for a flush, or as an early repeat. */
  private extraPassAt = Infinity;
  private isTickForced = false;
  private passDatagramsLeft = 0;

  constructor(
    private readonly outbound: Outbound,
    private readonly extensions: Extension[],
    private readonly link: Link,
    private readonly clock: TickClock,
    /** Writes what the relay is owed: receipts, and answers to its questions. */
    private readonly writeAnswers: (parts: Writer, now: number) => void,
  ) {}

  /** How long before a frame's arrival an input must leave to be in it. */
  get leadMs(): number {
    const { rttMs, jitterMs, lostLately } = this.link;
    return rttMs + 3 * jitterMs + MARGIN_MS + (lostLately ? this.earlyRepeatMs : 0);
  }

  get deadline(): number {
    if (this.passDatagramsLeft > 0) return 0;
    return Math.min(
      this.tickAt, this.answerAt, this.extraPassAt,
      ...this.extensions.map((extension) => extension.deadline()),
      ...Array.from(this.outbound.uploads.values(), (upload) => upload.deadline(this.uploadTimeoutMs)),
    );
  }

  private get earlyRepeatMs(): number {
    return this.clock.periodMs / 4;
  }

  private get uploadTimeoutMs(): number {
    return this.link.rttMs + Math.min(UPLOAD_SLACK_MS.min + 4 * this.link.jitterMs, UPLOAD_SLACK_MS.max);
  }

  /** No frame waits for a hash, so on a clean link it goes once, unless its acknowledgement is overdue. */
  private get repeatsReports(): boolean {
    const { reports } = this.outbound;
    const isOverdue = reports.inFlight > this.link.rttMs / this.clock.periodMs + 2;
    return this.link.lostLately || isOverdue || !reports.hasUnsent || !reports.hasOnly(REPORT.hash);
  }

  private get tickAt(): number {
    const { clock, leadMs, lastTickAt } = this;
    if (!clock.isTicking) return lastTickAt + IDLE_HEARTBEAT_MS;
    const frame = clock.frameDueFrom(lastTickAt + clock.periodMs / 3 + leadMs);
    return Math.min(clock.arrivalOf(frame) - leadMs, lastTickAt + LONGEST_QUIET_MS);
  }

  answerBy(time: number): void {
    this.answerAt = Math.min(this.answerAt, time);
  }

  flush(): void {
    this.extraPassAt = 0;
  }

  /** A flush that takes the place of the tick's own datagram, for an input that comes each tick. */
  flushAsTick(): void {
    this.isTickForced = true;
    this.flush();
  }

  /** The parts of the next UPLINK, if one is due. */
  nextParts(now: number, isGameBehind: boolean): Uint8Array | undefined {
    const { inputs, reports, uploads } = this.outbound;
    if (inputs.count === 0 && this.extraPassAt > 0) this.extraPassAt = Infinity;
    if (now < this.deadline) return undefined;
    const withTick = this.isTickForced || now >= this.tickAt;
    const startsPass = withTick || now >= this.extraPassAt;
    if (withTick) this.lastTickAt = this.isTickForced ? now + Math.min(this.clock.periodMs, IDLE_HEARTBEAT_MS) : now;
    this.isTickForced = false;
    if (startsPass) this.startPass(now);

    const answers = new Writer(UPLINK_PARTS_MAX);
    if (isGameBehind) answers.part(PART.behind, NO_BYTES);
    const sizeWithoutAnswers = answers.size;
    if (startsPass || now >= this.answerAt) {
      this.answerAt = Infinity;
      this.writeAnswers(answers, now);
      if (this.repeatsReports) reports.rewind();
      reports.write(answers, PART.reports);
    }
    const front = new Writer(answers.left);
    if (this.passDatagramsLeft > 0) {
      inputs.write(front, PART.inputs);
      this.passDatagramsLeft = inputs.hasUnsent ? this.passDatagramsLeft - 1 : 0;
    }
    const parts = new Writer(UPLINK_PARTS_MAX).bytes(front.finish()).bytes(answers.finish());
    const upload = Array.from(uploads.values()).find((one) => now >= one.deadline(this.uploadTimeoutMs));
    if (upload && parts.size === sizeWithoutAnswers) parts.part(PART.piece, upload.nextPiece(now));
    for (const extension of this.extensions) extension.write(parts, withTick);
    return parts.finish();
  }

  private startPass(now: number): void {
    const { inputs } = this.outbound;
    for (const extension of this.extensions) extension.beforeInputs?.();
    this.extraPassAt = this.link.lostLately && inputs.hasUnsent ? now + this.earlyRepeatMs : Infinity;
    this.passDatagramsLeft = DATAGRAMS_A_PASS;
    inputs.rewind();
  }
}
