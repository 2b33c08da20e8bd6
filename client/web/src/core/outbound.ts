/** What the game has for the relay, across connections: inputs, reports and uploads. */

import { NO_BYTES, Writer } from "../wire/bytes.js";
import { digest } from "../wire/crypto.js";
import type { Welcome } from "../wire/handshake.js";
import { STREAM, type Transfer } from "../wire/transfer.js";
import { checkSize } from "../base/arguments.js";
import { SendQueue } from "../base/send-queue.js";
import { Upload } from "../base/upload.js";

const INPUT = { next: 0, atFrame: 1 };
export const REPORT = { hash: 0, snapshot: 1, result: 2, leave: 3 };
export const INPUT_MAX = 1024;
export const RESULT_MAX = 256;
export const DESYNC_LOG_MAX = 256 * 1024;
const OFFERS_KEPT = 2;

export class Outbound {
  readonly inputs = new SendQueue(0x7fff);
  readonly reports = new SendQueue(0x7f);
  /** By stream. */
  readonly uploads = new Map<number, Upload>();
  saidLeave = false;
  private offers: Transfer[] = [];
  private result: Uint8Array | undefined;

  connect(welcome: Welcome, previous: Welcome | undefined): void {
    this.inputs.resume(welcome.nextInput);
    // Hashes of a state that is being replaced would be taken for those of the new one.
    if (welcome.snapshotSize > 0 || welcome.firstFrame === 0) this.reports.discard(REPORT.hash, REPORT.snapshot);
    this.reports.renumber(0);
    this.uploads.delete(STREAM.history);
    if (welcome.forked) {
      this.reports.clear(0);
      this.uploads.clear();
      this.offers = [];
      this.result = undefined;
      this.saidLeave = false;
    }
    if (this.result && welcome.epoch !== previous?.epoch) this.reports.push(REPORT.result, this.result);
  }

  acknowledge(nextInput: number, nextReportLowBits: number): void {
    this.inputs.acknowledge(nextInput);
    this.reports.acknowledge(this.reports.first + (nextReportLowBits - this.reports.first & 0xff));
  }

  addInput(data: Uint8Array, frame: number | undefined): boolean {
    checkSize("the input", data, INPUT_MAX);
    if (frame === undefined) return this.inputs.push(INPUT.next, data) !== undefined;
    return this.inputs.push(INPUT.atFrame, new Writer().u32(frame).bytes(data).finish()) !== undefined;
  }

  addHash(frame: number, hash: bigint): void {
    this.reports.push(REPORT.hash, new Writer().u32(frame).u64(hash).finish());
  }

  /** Only its digest is sent, until the relay asks for more. */
  addSnapshot(frame: number, state: Uint8Array, limit: number): void {
    checkSize("the snapshot (see the room's snapshot_kb)", state, limit);
    this.offers = [{ stream: STREAM.snapshot, name: frame, data: state }, ...this.offers].slice(0, OFFERS_KEPT);
    this.reports.push(REPORT.snapshot, new Writer().u32(frame).u32(state.length).bytes(digest(state)).finish());
  }

  donateSnapshot(frame: number): void {
    const offer = this.offers.find(({ name }) => name === frame);
    if (offer) this.upload(offer);
  }

  addDesyncLog(frame: number, log: Uint8Array): void {
    checkSize("the log", log, DESYNC_LOG_MAX);
    this.upload({ stream: STREAM.desyncLog, name: frame, data: log });
  }

  addResult(result: Uint8Array): void {
    checkSize("the result", result, RESULT_MAX);
    this.result = result;
    this.reports.push(REPORT.result, result);
  }

  addLeave(): void {
    this.saidLeave ||= this.reports.push(REPORT.leave, NO_BYTES) !== undefined;
  }

  /** Takes the place of the stream's last upload, unless that is the same one and still going. */
  upload(transfer: Transfer): void {
    if (!this.isUploading(transfer.stream, transfer.name)) this.uploads.set(transfer.stream, new Upload(transfer));
  }

  isUploading(stream: number, name: number): boolean {
    const upload = this.uploads.get(stream);
    return upload?.transfer.name === name && !upload.isOver;
  }
}
