/** Datagrams through a gateway, on any kind of link. One link reaches every relay of the fleet. */

import { type Address, ADDRESS_BYTES } from "../wire/address.js";
import { concat } from "../wire/bytes.js";
import { TickrelayError } from "../wire/errors.js";
import type { Carrier, Transport, TransportContext } from "./transport.js";

/** TCP can take minutes to notice that the network has changed. */
const SILENCE_MS = 4000;
/** A dead machine refuses nothing, so the next URL is tried meanwhile, and the first to open wins. */
const NEXT_URL_AFTER_MS = 2000;
const OPEN_WITHIN_MS = 20_000;
const RETRY_MS = { first: 100, max: 3000 };
const FIRST_REFUSAL_CODE = 4000;

export interface GatewayLink {
  /** Drops what would have to wait long. */
  send(message: Uint8Array): void;
  close(): void;
}

export interface LinkListener {
  opened(): void;
  received(message: Uint8Array): void;
  closed(code?: number, reason?: string): void;
}

export type OpenLink = (url: string, listener: LinkListener) => GatewayLink;

interface Attempt {
  url: string;
  startedAt: number;
  link?: GatewayLink;
}

/** It has no timer: the client keeps sending, and each send looks after the link. */
export class GatewayTransport implements Transport {
  problem: string | undefined;
  /** The one that is open, or else all that are opening. */
  private attempts: Attempt[] = [];
  private isOpen = false;
  private urlIndex = 0;
  private failures = 0;
  private retryAt = -Infinity;
  private unansweredSince = Infinity;
  /** The newest message, while no link is open. */
  private waiting: Uint8Array | undefined;

  constructor(readonly carrier: Carrier, private readonly context: TransportContext, private readonly open: OpenLink) {
    if (context.gateways.length === 0) {
      throw new TickrelayError("unsupported", "the ticket names no gateway: give the fleet one, or join() `gateways`");
    }
  }

  send(datagram: Uint8Array, to: Address): void {
    const now = this.context.now();
    const oldest = this.attempts[0] as Attempt | undefined;
    if (oldest && now > (this.isOpen ? this.unansweredSince + SILENCE_MS : oldest.startedAt + OPEN_WITHIN_MS)) {
      this.fail(oldest, this.isOpen ? "brought no answer" : "did not open");
    }
    if (!this.isOpen && now >= this.retryAt) this.startAttempt(now);
    this.waiting = concat(to.bytes, datagram);
    this.sendWaiting();
  }

  close(): void {
    this.keepOnly(() => false);
  }

  /** A gateway that is up may still lack WebTransport, as behind a proxy. */
  private get notOpened(): string {
    return this.carrier === "webtransport" ? "cannot be reached over WebTransport" : "is down, or cannot be reached";
  }

  private keepOnly(isKept: (attempt: Attempt) => boolean): void {
    const others = this.attempts.filter((attempt) => !isKept(attempt));
    this.attempts = this.attempts.filter(isKept);
    this.isOpen = false;
    this.unansweredSince = Infinity;
    for (const { link } of others) link?.close();
  }

  private sendWaiting(): void {
    if (!this.isOpen || !this.waiting) return;
    this.unansweredSince = Math.min(this.unansweredSince, this.context.now());
    this.attempts[0].link?.send(this.waiting);
    this.waiting = undefined;
  }

  private startAttempt(now: number): void {
    const { gateways } = this.context;
    const url = gateways[this.urlIndex++ % gateways.length];
    if (this.attempts.some((other) => other.url === url)) return;
    const attempt: Attempt = { url, startedAt: now };
    this.attempts.push(attempt);
    this.retryAt = now + NEXT_URL_AFTER_MS;
    this.problem ??= `the gateway ${url} did not open`;
    try {
      attempt.link = this.open(url, this.listenerFor(attempt));
    } catch (error) {
      if (error instanceof TickrelayError) throw error;
      this.fail(attempt, `cannot be opened (${String(error)})`);
    }
  }

  private listenerFor(attempt: Attempt): LinkListener {
    return {
      opened: () => {
        if (!this.attempts.includes(attempt)) return;
        this.keepOnly((other) => other === attempt);
        this.isOpen = true;
        this.urlIndex = this.context.gateways.indexOf(attempt.url) + 1;
        if (this.failures === 0) this.problem = undefined;
        this.sendWaiting();
      },
      received: (message) => {
        if (!this.attempts.includes(attempt)) return;
        this.failures = 0;
        this.problem = undefined;
        this.unansweredSince = Infinity;
        this.context.receive(message.subarray(ADDRESS_BYTES));
      },
      closed: (code = 0, reason = "") => {
        if (!this.attempts.includes(attempt)) return;
        if (code >= FIRST_REFUSAL_CODE) this.fail(attempt, `refuses: ${reason}`);
        else this.fail(attempt, this.isOpen ? "closed the connection" : this.notOpened);
      },
    };
  }

  /** Each URL is tried at once; after that the pauses grow, and differ between players. */
  private fail(attempt: Attempt, how: string): void {
    this.problem = `the gateway ${attempt.url} ${how}`;
    this.keepOnly((other) => other !== attempt);
    const rounds = Math.floor(++this.failures / this.context.gateways.length);
    const pauseMs = rounds === 0 ? 0 : Math.min(RETRY_MS.first * 2 ** rounds, RETRY_MS.max);
    this.retryAt = this.context.now() + pauseMs * (1 + Math.random()) / 2;
  }
}
