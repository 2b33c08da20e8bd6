/**
 * Reliable messages, and word of their loss, while they have no listener. They wait here and not at the relay,
 * where a game that never listens would stall its senders and be closed as too slow.
 */

import { MESSAGE_OVERHEAD } from "./headers.js";
import type { ChannelEvent, Message } from "../base/events.js";

const DEFERRED_BYTES_MAX = 2 * 1024 * 1024;
/** By then the relay has dropped a message that had no verdict. */
const VERDICT_TIMEOUT_MS = 10_000;

const costOf = (message: Message) => message.data.length + MESSAGE_OVERHEAD;

export class DeferredMessages {
  private readonly messages: { event: ChannelEvent & Message; expiresAt: number }[] = [];
  private bytes = 0;
  /** It takes no more until it has been read, so that there is one gap, at the end. */
  private hasOverflowed = false;
  private isLossUntold = false;

  add(event: ChannelEvent, now: number): void {
    if (event.type === "messagesLost") {
      this.isLossUntold = true;
    } else if (event.channel !== "latest" || event.held) {
      this.hasOverflowed ||= this.bytes + costOf(event) > DEFERRED_BYTES_MAX;
      if (this.hasOverflowed) return;
      this.bytes += costOf(event);
      this.messages.push({ event, expiresAt: event.held ? now + VERDICT_TIMEOUT_MS : Infinity });
    }
  }

  /** The next event that has a listener. A game that reads no messages is not told that it missed some. */
  next(hasListener: (type: ChannelEvent["type"]) => boolean, now: number): ChannelEvent | undefined {
    if (hasListener("message")) {
      for (let oldest; (oldest = this.messages.shift());) {
        this.bytes -= costOf(oldest.event);
        if (now < oldest.expiresAt) return oldest.event;
        this.isLossUntold = true;
      }
      this.isLossUntold ||= this.hasOverflowed;
      this.hasOverflowed = false;
    }
    if (!this.isLossUntold || !hasListener("messagesLost")) return undefined;
    this.isLossUntold = false;
    return { type: "messagesLost" };
  }
}
