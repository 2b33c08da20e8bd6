/**
 * The better of two carriers while it works. Silence may be the relay's, so pings on both tell which is at fault. They
 * touch no seat, and the seat follows a change as it follows any new address.
 */

import { readPong, writePing } from "../core/ping.js";
import type { Address } from "../wire/address.js";
import { equal } from "../wire/bytes.js";
import { TYPE } from "../wire/datagram.js";
import type { Carrier, OpenTransport, Transport, TransportContext } from "./transport.js";

/** Of silence on the better one: before it is pinged, and before the other is, at first and in a match. */
const DOUBT_MS = 300;
const FALL_BACK_MS = { joining: 250, playing: 700 };
const PING_EVERY_MS = 100;
/** A carrier that works only in fits is tried ever less often. */
const RETURN_EVERY_MS = { first: 1000, max: 60_000 };
const PONGS_TO_RETURN = 3;
/** The relay may still send there. */
const LINGER_MS = 2000;

/** Those say nothing of the way to the relay. */
const isDirect = (datagram: Uint8Array) => datagram[0] === TYPE.direct;

class Path {
  unansweredSince = Infinity;
  usedAt = -Infinity;
  private readonly pingedAt = new Map<string, number>();

  constructor(readonly transport: Transport, private readonly now: () => number) {}

  get silentMs(): number {
    return this.now() - this.unansweredSince;
  }

  send(datagram: Uint8Array, to: Address): void {
    this.usedAt = this.now();
    this.unansweredSince = Math.min(this.unansweredSince, this.usedAt);
    this.transport.send(datagram, to);
  }

  /** Each relay has its own pace, or a dead one could take all the turns. */
  isDue(to: Address, everyMs: number): boolean {
    const key = `${to.host} ${to.port}`;
    if (this.now() < (this.pingedAt.get(key) ?? -Infinity) + everyMs) return false;
    this.pingedAt.set(key, this.now());
    return true;
  }
}

class FallbackTransport implements Transport {
  private readonly token = Uint8Array.from({ length: 8 }, () => Math.random() * 256);
  private readonly best: Path;
  private readonly fallback: Path;
  private current: Path;
  private last: { datagram: Uint8Array; to: Address } | undefined;
  private hasHeard = false;
  private pongs = 0;
  private returnEveryMs = RETURN_EVERY_MS.first;
  private returnedAt = -Infinity;

  constructor(private readonly context: TransportContext, openBest: OpenTransport, openFallback: OpenTransport) {
    const pathOn = (open: OpenTransport): Path => {
      const path: Path = new Path(open({ ...context, receive: (bytes) => this.receive(path, bytes) }), context.now);
      return path;
    };
    this.current = this.best = pathOn(openBest);
    this.fallback = pathOn(openFallback);
  }

  get carrier(): Carrier | undefined {
    return this.current.transport.carrier;
  }

  get problem(): string | undefined {
    const problems = [this.best, this.fallback].map(({ transport }) => transport.problem);
    return Array.from(new Set(problems.filter(Boolean))).join("; ") || undefined;
  }

  send(datagram: Uint8Array, to: Address): void {
    const { best, fallback } = this;
    if (isDirect(datagram)) {
      best.transport.send(datagram, to);
      return;
    }
    this.last = { datagram, to };
    this.current.send(datagram, to);
    if (this.current === fallback) {
      if (!best.isDue(to, fallback.silentMs >= DOUBT_MS ? RETURN_EVERY_MS.first : this.returnEveryMs)) return;
      this.pongs = 0;
      this.ping(best, to);
      return;
    }
    if (best.silentMs >= DOUBT_MS && best.isDue(to, PING_EVERY_MS)) this.ping(best, to);
    if (this.isBestSilent && fallback.isDue(to, PING_EVERY_MS)) this.ping(fallback, to);
    if (this.context.now() > fallback.usedAt + LINGER_MS) fallback.transport.close();
  }

  close(): void {
    this.best.transport.close();
    this.fallback.transport.close();
  }

  private get isBestSilent(): boolean {
    return this.best.silentMs >= (this.hasHeard ? FALL_BACK_MS.playing : FALL_BACK_MS.joining);
  }

  private ping(path: Path, to: Address): void {
    path.send(writePing(this.token), to);
  }

  private receive(path: Path, datagram: Uint8Array): void {
    if (isDirect(datagram)) {
      this.context.receive(datagram);
      return;
    }
    const pong = readPong(datagram);
    path.unansweredSince = Infinity;
    if (!pong) this.context.receive(datagram);
    else if (path !== this.current && equal(pong, this.token)) this.consider(path);
    this.hasHeard ||= path === this.current;
  }

  private consider(other: Path): void {
    const { last } = this;
    const now = this.context.now();
    if (!last || (other === this.fallback && !this.isBestSilent)) return;
    if (other === this.fallback) {
      const wasBrief = now < this.returnedAt + RETURN_EVERY_MS.max;
      this.returnEveryMs = wasBrief ? Math.min(2 * this.returnEveryMs, RETURN_EVERY_MS.max) : RETURN_EVERY_MS.first;
    } else if (++this.pongs < PONGS_TO_RETURN) {
      this.ping(other, last.to);
      return;
    } else {
      this.returnedAt = now;
    }
    this.pongs = 0;
    this.current = other;
    other.send(last.datagram, last.to);
  }
}

/** `fallback` must open nothing until its first `send()`, and open again at the first after a `close()`. */
export function withFallback(best: OpenTransport, fallback: OpenTransport): OpenTransport {
  return (context) => new FallbackTransport(context, best, fallback);
}
