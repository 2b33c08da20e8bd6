/** A player that sends a numbered input in each frame, and keeps what a test or a benchmark asks about. */

import { type Room, StateHash } from "tickrelay";

/** Every so often an input is too large for one QUIC datagram, and so is its frame. */
const LARGE = { every: 25, bytes: 1024 };
const HASH_EVERY = 30;

export class Player {
  private readonly hash = new StateHash();
  private readonly hashes: Record<number, string> = {};
  private readonly gapsMs: number[] = [];
  private frameAt: number | undefined;
  private frame = -1;
  private sent = 0;
  /** Of its own inputs, as long as they have come once each and in order. */
  private confirmed = 0;
  private isInOrder = true;

  constructor(private readonly room: Room, inputBytes: number | "mixed") {
    room.on("frame", ({ number, inputs }) => {
      const now = performance.now();
      if (this.frameAt !== undefined) this.gapsMs.push(now - this.frameAt);
      [this.frameAt, this.frame] = [now, number];
      for (const { seat, data } of inputs) {
        this.hash.bytes(data);
        if (seat === room.seat) this.isInOrder &&= new Uint32Array(data.buffer, 0, 1)[0] === this.confirmed++;
      }
      if (number % HASH_EVERY === 0) this.hashes[number] = this.hash.value().toString(16);
      const size = inputBytes !== "mixed" ? inputBytes : this.sent % LARGE.every ? 4 : LARGE.bytes;
      if (room.sendInput(new Uint32Array(size / 4).fill(this.sent))) this.sent++;
    });
  }

  /** The gaps are those since the last report. */
  report(): object {
    const { room: { player, status, carrier, stats }, frame, hashes, confirmed, isInOrder } = this;
    return { player, status, carrier, ...stats, frame, hashes, confirmed, isInOrder, gapsMs: this.gapsMs.splice(0) };
  }
}
