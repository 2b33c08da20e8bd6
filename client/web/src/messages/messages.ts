/** `room.messages`: what a game calls to send messages. */

import { checkInteger, checkSize, copyOf, type Data } from "../base/arguments.js";
import type { ExtensionHost } from "../base/extension.js";
import { TickrelayError } from "../wire/errors.js";
import { NO_BYTES, Writer } from "../wire/bytes.js";
import { type Audience, LATEST_MAX, MESSAGE_MAX, SEATS_MAX, writeSendHeader, writeVerdict } from "./headers.js";
import { type Channel, CHANNELS } from "../wire/names.js";
import type { Channels } from "./channels.js";
import type { Direct } from "./direct.js";

const REPORT_PLAYER = 4;
export const REPORT_TEXT_MAX = 256;
/** Half of the relay's burst, as a report that it made wait would hold up the state hashes behind it. */
const REPORT_BURST = 16;
const REPORT_INTERVAL_MS = 1000;

export interface SendOptions {
  /** "ordered" by default. */
  channel?: Channel;
  /** "everyone" by default, which leaves out the sender. */
  to?: Audience;
  /** Otherwise it travels with the next tick. */
  atOnce?: boolean;
}

/** Each call gives false, and takes nothing, if its queue is full or the room is closed. */
export class Messages {
  private reportsPaidUntil = 0;

  constructor(
    private readonly client: ExtensionHost, private readonly channels: Channels, private readonly direct?: Direct,
  ) {}

  /** `kind` is the game's own, from 0 to 255. The data is copied. */
  send(kind: number, data: Data, options: SendOptions = {}): boolean {
    const { channel = "ordered", to = "everyone", atOnce = false } = options;
    if (this.client.isOver) return false;
    this.client.checkMaySend();
    if (!CHANNELS.includes(channel)) {
      throw new TickrelayError("invalid", `channel: "${channel}" is not one of ${CHANNELS.join(", ")}`);
    }
    if ((to === "host" || to === "nearby") && !this.client.welcome?.stateRoom) {
      throw new TickrelayError("not_allowed", `to: only a state room has "${to}"`);
    }
    const bytes = copyOf(data);
    checkSize("the message", bytes, channel === "latest" ? LATEST_MAX : MESSAGE_MAX);
    const direct = channel === "latest" && this.direct?.isOn ? this.direct : undefined;
    const header = writeSendHeader(kind, channel, to, atOnce, direct !== undefined);
    return this.channels.enqueue(channel, header, direct?.sendLatest(kind, to, bytes) ?? bytes, atOnce);
  }

  /** For an authority: passes a held message on to its audience, or throws it away. */
  judge(held: number, approved: boolean): boolean {
    if (this.client.isOver) return false;
    this.client.checkMaySend();
    if (this.client.welcome?.role !== "authority") {
      throw new TickrelayError("not_allowed", "only an authority judges messages");
    }
    return this.channels.enqueue("unordered", writeVerdict(held, approved), NO_BYTES, true);
  }

  /** Becomes an event for the matchmaker, and kicks nobody. It takes 16 in a row, and then one a second. */
  reportPlayer(seat: number, text: Data): boolean {
    if (this.client.isOver) return false;
    this.client.checkMaySend();
    const bytes = copyOf(text);
    checkSize("the report", bytes, REPORT_TEXT_MAX);
    const report = new Writer().u16(checkInteger("seat", seat, 0, SEATS_MAX - 1)).bytes(bytes).finish();
    const { now, reports } = this.client;
    const paidUntil = Math.max(this.reportsPaidUntil, now) + REPORT_INTERVAL_MS;
    if (paidUntil > now + REPORT_BURST * REPORT_INTERVAL_MS) return false;
    if (reports.push(REPORT_PLAYER, report) === undefined) return false;
    this.reportsPaidUntil = paidUntil;
    this.client.wake();
    return true;
  }
}
