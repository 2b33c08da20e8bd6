/** The client's end of the three channels: what goes into a MAIL part, and when. */

import type { Arrival, Extension, ExtensionHost } from "../base/extension.js";
import { concat, NO_BYTES, partSize, Reader, Writer } from "../wire/bytes.js";
import { PART } from "../wire/datagram.js";
import { MessageReceiver } from "./receiver.js";
import { LatestChannel } from "./latest.js";
import { type Channel, CHANNELS } from "../wire/names.js";
import { ITEM, MESSAGE_OVERHEAD, readMessage } from "./headers.js";
import type { ChannelEvent } from "../base/events.js";
import { MessageSender } from "./sender.js";

const STREAMS = [0, 1];
const RECEIPT_DELAY_MS_MAX = 100;
const TICK_SLACK_MS = 5;
/** A transfer is answered sooner than a tick, or its window would stand still. */
const BYTES_PER_RECEIPT = 8 * 1024;
const TIMEOUT_MS_MAX = 3000;
/** Other parts may leave no space, time after time, and that must not cause a storm. */
const NO_SPACE_WAIT_MS = 4;
const QUERY_INTERVAL_MS = 250;

const openIncoming = () => STREAMS.map((stream) => new MessageReceiver(CHANNELS[stream] === "ordered"));

export class Channels implements Extension {
  private edition = 0;
  private connections = 0;
  private incoming = openIncoming();
  private readonly outgoing = STREAMS.map((stream) => new MessageSender(stream));
  readonly latest = new LatestChannel();
  private lostUntold = false;
  /** Something that was sent under an earlier edition may not have been delivered. */
  private earlierUndelivered = false;
  /** Each MAIL says that the crash lost nothing of this client's, until the relay has heard. */
  private isRecovering = false;
  private queryAt = 0;
  private writeTurn = 0;
  private readTurn = 0;

  private readonly receiptsOwed = new Set<number>();
  private startOverOwed = false;
  private bytesUnanswered = 0;
  private answerAt = Infinity;
  /** New messages wait for the tick, and then go as fast as they may until none is left. */
  private flushing = false;
  private restUntil = 0;

  constructor(private readonly client: ExtensionHost) {}

  /** False if the channel's queue is full. */
  enqueue(channel: Channel, header: Uint8Array, data: Uint8Array, atOnce: boolean): boolean {
    const message = concat(header, data);
    if (channel === "latest") this.latest.push(header, message);
    else if (!this.outgoing[CHANNELS.indexOf(channel)].push(message)) return false;
    this.flushing ||= atOnce;
    this.client.wake();
    return true;
  }

  connect(): void {
    this.connections++;
    this.startOverOwed = false;
    this.latest.connect();
    for (const stream of this.outgoing) stream.rewind();
    this.flushing = this.hasUnsent;
  }

  takePart(kind: number, body: Reader, { newest }: Arrival): void {
    if (kind !== PART.mail) return;
    const edition = body.u32();
    const items = body.rest();
    const afterCrash = items[0] === ITEM.recovery;
    if (edition !== this.edition) this.startOver(edition, afterCrash);
    if (items.length === 0) this.oweReceipt(0);
    else this.isRecovering &&= afterCrash;
    for (const item of new Reader(items).parts()) this.takeItem(item.kind, new Reader(item.body), newest);
  }

  deadline(): number {
    const messages = this.outgoing.map((stream) => stream.deadline(this.timeoutMs, this.flushing));
    const latest = this.flushing && this.latest.hasUnsent ? 0 : Infinity;
    const query = this.needsQuery ? this.queryAt + this.receiptDelayMs : Infinity;
    return Math.max(this.restUntil, Math.min(this.answerAt, latest, query, ...messages));
  }

  write(parts: Writer, withTick: boolean): void {
    if (!withTick && this.client.now < this.deadline()) return;
    const head = new Writer().u32(this.edition);
    if (this.isRecovering) head.part(ITEM.recovery, NO_BYTES);
    const items = new Writer(parts.bodyLeft - head.size);
    this.writeQuery(items);
    this.writeAnswers(items);
    this.writeMessages(items);
    this.flushing = this.hasUnsent;
    if (items.size > 0) parts.part(PART.mail, head.bytes(items.finish()).finish());
    else if (!withTick) this.restUntil = this.client.now + NO_SPACE_WAIT_MS;
  }

  isFlushed(): boolean {
    return !this.latest.hasUnsent && this.isAcknowledged;
  }

  nextEvent(): ChannelEvent | undefined {
    if (this.lostUntold) {
      this.lostUntold = false;
      return { type: "messagesLost" };
    }
    for (let tried = 0; tried < CHANNELS.length; tried++) {
      this.readTurn = (this.readTurn + 1) % CHANNELS.length;
      const event = CHANNELS[this.readTurn] === "latest" ? this.latest.nextEvent() : this.readStream(this.readTurn);
      if (event) return event;
    }
    return undefined;
  }

  private get hasUnsent(): boolean {
    return this.latest.hasUnsent || this.outgoing.some((stream) => stream.hasUnsent);
  }

  private get isAcknowledged(): boolean {
    return this.outgoing.every((stream) => stream.isEmpty);
  }

  private get mayBeUndelivered(): boolean {
    return this.earlierUndelivered || this.outgoing.some((stream) => stream.mayBeUndelivered);
  }

  private get needsQuery(): boolean {
    return this.isAcknowledged && this.mayBeUndelivered;
  }

  private get receiptDelayMs(): number {
    return Math.min(1000 / (this.client.welcome?.tickHz ?? 1), RECEIPT_DELAY_MS_MAX) + TICK_SLACK_MS;
  }

  private get timeoutMs(): number {
    const { rttMs = 0, jitterMs = 0 } = this.client.link ?? {};
    return Math.min(rttMs + 4 * jitterMs + 10 + this.receiptDelayMs, TIMEOUT_MS_MAX);
  }

  private startOver(edition: number, afterCrash: boolean): void {
    // An edition lasts a whole connection, so on the first the relay took nothing under another.
    const isFirst = this.connections === 1;
    this.edition = edition;
    this.earlierUndelivered = !isFirst && this.mayBeUndelivered;
    this.isRecovering = afterCrash && !this.earlierUndelivered;
    this.lostUntold ||= !this.isRecovering;
    this.incoming = openIncoming();
    for (const stream of STREAMS) {
      this.outgoing[stream].restart(isFirst);
      this.receiptsOwed.add(stream);
    }
    this.answerAt = this.client.now;
  }

  private takeItem(kind: number, body: Reader, newest: boolean): void {
    if (kind < ITEM.latest) {
      this.bytesUnanswered += body.left + MESSAGE_OVERHEAD;
      this.incoming[kind - ITEM.piece].takePiece(body);
      this.oweReceipt(kind - ITEM.piece);
    } else if (kind === ITEM.latest) {
      this.latest.takeItem(body);
    } else if (kind === ITEM.delivered) {
      for (const stream of this.outgoing) stream.delivered = body.u32();
      this.earlierUndelivered = false;
    } else if (kind < ITEM.startOver && !this.outgoing[kind - ITEM.receipt].takeReceipt(body, newest)) {
      this.startOverOwed = true;
      this.answerAt = this.client.now;
    }
  }

  private oweReceipt(stream: number): void {
    this.receiptsOwed.add(stream);
    const delayMs = this.bytesUnanswered >= BYTES_PER_RECEIPT ? 0 : this.receiptDelayMs;
    this.answerAt = Math.min(this.answerAt, this.client.now + delayMs);
  }

  private readStream(stream: number): ChannelEvent | undefined {
    for (let message; (message = this.incoming[stream].takeMessage());) {
      this.oweReceipt(stream);
      const event = readMessage(message, CHANNELS[stream]);
      if (event) return event;
    }
    return undefined;
  }

  /** Asks whether all that was sent has been delivered, so that a crash need not count as a loss. */
  private writeQuery(items: Writer): void {
    const { now } = this.client;
    const isDue = this.needsQuery && now >= this.queryAt;
    if (isDue && partSize(0) <= items.left) items.part(ITEM.deliveryQuery, NO_BYTES);
    if (isDue || !this.isAcknowledged) this.queryAt = now + QUERY_INTERVAL_MS;
  }

  private writeAnswers(items: Writer): void {
    if (this.startOverOwed && partSize(0) <= items.left) {
      items.part(ITEM.startOver, NO_BYTES);
      this.startOverOwed = false;
    }
    for (const stream of STREAMS.filter((each) => this.receiptsOwed.has(each))) {
      const receipt = this.incoming[stream].receipt();
      if (receipt.length > items.bodyLeft) return;
      items.part(ITEM.receipt + stream, receipt);
      this.receiptsOwed.delete(stream);
    }
    this.bytesUnanswered = 0;
    if (!this.startOverOwed) this.answerAt = Infinity;
  }

  /** Small messages go before large ones, and the channels take turns at being first. */
  private writeMessages(items: Writer): void {
    const { now } = this.client;
    const turn = this.writeTurn++;
    for (let i = 0; i < CHANNELS.length; i++) {
      const channel = (turn + i) % CHANNELS.length;
      if (CHANNELS[channel] === "latest") this.latest.write(items);
      else this.outgoing[channel].write(items, "small", now, this.timeoutMs);
    }
    for (const i of STREAMS) this.outgoing[(turn + i) % STREAMS.length].write(items, "large", now, this.timeoutMs);
  }
}
