/** Playback of a replay file. It is an entry point of its own, so that only its users load zstd. */

import { TickrelayError } from "./wire/errors.js";
import type { Frame } from "./base/events.js";
import { equal, Malformed, type Part, Reader, Writer } from "./wire/bytes.js";
import { digest, DIGEST_BYTES } from "./wire/crypto.js";
import { FRAME_BYTES_MAX, readRecord, takeRecord } from "./wire/datagram.js";
import { readEntries } from "./wire/entries.js";
import { decodeText, encodeText } from "./wire/text.js";
import { loadZstd, unpack } from "./wire/zstd.js";

const MAGIC = "TRREPLAY";
const VERSION = 1;
const BLOCK = { header: 1, records: 2, end: 3 };
const BLOCK_HEAD_BYTES = 5;
/** @internal */
export const REPLAY_RECORDS_BYTES_MAX = 64 * 1024;
/** @internal */
export const REPLAY_BLOCK_BYTES_MAX = REPLAY_RECORDS_BYTES_MAX + 1024;
const BEFORE_TICK_RATE_BYTES = 24;

export type ReplayFrame = Omit<Frame, "fingerprint">;

export class Replay {
  readonly room: string;
  readonly tickHz: number;
  /** Of what has been read so far, as are `damaged` and `complete`. */
  framesMissing = 0;
  /** Reading stopped at a cut or corrupt block. */
  damaged = false;
  /** The match's end was reached, with no frame missing. */
  complete = false;
  private readonly blocks: Uint8Array;
  private nextFrame = 0;

  /** Rejects with `bad_replay` or `too_new`. */
  static async open(file: Uint8Array): Promise<Replay> {
    const replay = new Replay(file);
    await loadZstd();
    return replay;
  }

  private constructor(file: Uint8Array) {
    const reader = new Reader(new Uint8Array(file.buffer, file.byteOffset, file.length));
    try {
      if (!equal(reader.bytes(MAGIC.length), encodeText(MAGIC))) throw new Malformed(`it does not start with ${MAGIC}`);
      if (reader.u32() > VERSION) throw new TickrelayError("too_new", "the replay is from a later release");
      const { kind, body } = readBlock(reader);
      if (kind !== BLOCK.header) throw new Malformed("it has no header");
      const header = new Reader(body.subarray(BEFORE_TICK_RATE_BYTES));
      this.tickHz = header.u32();
      this.room = decodeText(header.bytes(header.u8()));
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      throw new TickrelayError("bad_replay", `this is not a replay: ${error.message}`);
    }
    this.blocks = reader.rest();
  }

  /** From the start, each time. */
  *frames(): Generator<ReplayFrame> {
    this.framesMissing = this.nextFrame = 0;
    this.damaged = this.complete = false;
    try {
      yield* this.readFrames(new Reader(this.blocks));
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      this.damaged = true;
      this.complete = false;
    }
  }

  private *readFrames(reader: Reader): Generator<ReplayFrame> {
    let unfinished = new Writer(FRAME_BYTES_MAX);
    let nextRecord = 0;
    let firstWholeFrame = 0;
    let ended = false;
    while (reader.left > 0) {
      const block = readBlock(reader);
      const body = new Reader(block.body);
      if (ended && (block.kind === BLOCK.end || block.kind === BLOCK.records)) throw new Malformed("it ends early");
      if (block.kind === BLOCK.end) {
        ended = true;
        this.skipTo(body.u32());
        this.complete = this.framesMissing === 0;
      }
      if (block.kind !== BLOCK.records) continue;
      const [firstRecord, endRecord, firstFrame] = [body.u32(), body.u32(), body.u32(), body.u32()];
      if (firstRecord < nextRecord) throw new Malformed("a block is out of order");
      // After a gap, the first frame may have lost its start.
      if (firstRecord !== nextRecord) [firstWholeFrame, unfinished] = [firstFrame + 1, new Writer(FRAME_BYTES_MAX)];
      nextRecord = endRecord;
      for (const records = new Reader(unpack(body.rest(), REPLAY_RECORDS_BYTES_MAX)); records.left > 0;) {
        const { frame, entries, endsFrame } = readRecord(takeRecord(records));
        if (frame < firstWholeFrame) continue;
        if (entries.length > unfinished.left) throw new Malformed("a frame is too long");
        unfinished.bytes(entries);
        if (!endsFrame) continue;
        yield this.finishFrame(frame, unfinished.finish());
        unfinished = new Writer(FRAME_BYTES_MAX);
      }
    }
  }

  private finishFrame(number: number, bytes: Uint8Array): ReplayFrame {
    const entries = Array.from(readEntries(bytes));
    this.skipTo(number);
    this.nextFrame++;
    return { number, entries, inputs: entries.filter((entry) => entry.type === "input") };
  }

  private skipTo(frame: number): void {
    if (frame < this.nextFrame) throw new Malformed("a frame is out of order");
    this.framesMissing += frame - this.nextFrame;
    this.nextFrame = frame;
  }
}

function readBlock(reader: Reader): Part {
  const head = reader.bytes(BLOCK_HEAD_BYTES);
  const size = new Reader(head.subarray(1)).u32();
  if (BLOCK_HEAD_BYTES + size + DIGEST_BYTES > REPLAY_BLOCK_BYTES_MAX) throw new Malformed("a block is too long");
  const body = reader.bytes(size);
  if (!equal(digest(head, body), reader.bytes(DIGEST_BYTES))) throw new Malformed("a block is corrupt");
  return { kind: head[0], body };
}
