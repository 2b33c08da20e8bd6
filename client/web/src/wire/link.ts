/** One connection's packet numbers, replay window, and estimates of the round trip and of loss. */

import { ahead16 } from "./bytes.js";
import { type LinkHead, STAMPS_PER_MS } from "./datagram.js";

const BEFORE_FIRST_PACKET = 65500;
const LAST_PACKET = 0xf0000000 - 0x10000;
const WINDOW = 64;
const LOSS_MEMORY_PACKETS = 64;
const LOSSY_FOR_PACKETS = 175;

function stampAt(now: number): number {
  return Math.floor(now * STAMPS_PER_MS) & 0xffff;
}

function blendLoss(loss: number, packets: number, lost: number): number {
  return loss + (lost / packets - loss) * Math.min(1, packets / LOSS_MEMORY_PACKETS);
}

export class Link {
  jitterMs = 0;
  lossUp = 0;
  lossDown = 0;
  private sent = BEFORE_FIRST_PACKET;
  private highest = BEFORE_FIRST_PACKET;
  private received = BEFORE_FIRST_PACKET;
  /** The packet last accepted in each slot of the window. */
  private readonly window = new Uint32Array(WINDOW);
  private peerHighest = BEFORE_FIRST_PACKET;
  private peerReceived = BEFORE_FIRST_PACKET;
  private peerStamp = 0;
  private peerStampAt = 0;
  private lossyUntil = 0;

  /** The first estimate comes from the join. */
  constructor(public rttMs: number) {}

  get lostLately(): boolean {
    return this.sent < this.lossyUntil;
  }

  /** Whether the peer has had a packet, without which its `echo` means nothing. */
  get isEchoed(): boolean {
    return this.peerHighest > BEFORE_FIRST_PACKET;
  }

  get isExhausted(): boolean {
    return Math.max(this.sent, this.highest) > LAST_PACKET;
  }

  nextHead(now: number): LinkHead {
    return {
      packet: ++this.sent,
      highest: this.highest & 0xffff,
      received: this.received & 0xffff,
      stamp: stampAt(now),
      echo: this.peerStamp + stampAt(now - this.peerStampAt) & 0xffff,
    };
  }

  /** For authentic packets only. One that is not `timely` waited for a stalled program, and times nothing. */
  accept(head: LinkHead, now: number, timely: boolean): "replayed" | "older" | "newest" {
    const { packet } = head;
    const tooOld = packet <= Math.max(BEFORE_FIRST_PACKET, this.highest - WINDOW);
    if (tooOld || this.window[packet % WINDOW] === packet) return "replayed";
    this.window[packet % WINDOW] = packet;
    this.received++;
    if (packet < this.highest) return "older";
    this.lossDown = blendLoss(this.lossDown, packet - this.highest, packet - this.highest - 1);
    this.highest = packet;
    this.peerStamp = head.stamp;
    this.peerStampAt = now;
    this.takeAcknowledgement(head, now, timely);
    return "newest";
  }

  private takeAcknowledgement(head: LinkHead, now: number, timely: boolean): void {
    const packets = ahead16(head.highest, this.peerHighest);
    if (packets <= 0) return;
    const lost = Math.max(0, packets - ahead16(head.received, this.peerReceived));
    this.peerHighest += packets;
    this.peerReceived = head.received;
    this.lossUp = blendLoss(this.lossUp, packets, lost);
    if (lost > 0) this.lossyUntil = this.sent + LOSSY_FOR_PACKETS;
    if (!timely) return;
    const sampleMs = Math.max(0, ahead16(stampAt(now), head.echo)) / STAMPS_PER_MS;
    this.jitterMs += (Math.abs(sampleMs - this.rttMs) - this.jitterMs) / 8;
    this.rttMs += (sampleMs - this.rttMs) / 8;
  }
}
