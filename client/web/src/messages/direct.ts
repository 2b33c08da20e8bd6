/**
 * Direct paths to the other players. They carry copies of latest messages and of inputs, which all go through the
 * relay too, so a path that fails loses nothing.
 */

import type { Outgoing } from "../base/attempt.js";
import type { RandomBytes } from "../base/backoff.js";
import type { Arrival, Extension, ExtensionHost } from "../base/extension.js";
import { DIRECT_PART, DirectPath } from "../base/direct-path.js";
import { readAddress } from "../wire/address.js";
import { concat, equal, NO_BYTES, Reader, Writer } from "../wire/bytes.js";
import { PART } from "../wire/datagram.js";
import { type Audience, LATEST_MAX, NUMBER_BYTES } from "./headers.js";

const ASK_MS = 200;
/** A kick must end a path even if the relay's word of it never comes. */
const LEASE_MS = 3000;
const KEY_BYTES = 32;
const HELD_KINDS = 32;
/** A direct copy would overtake a `nearby` message of its kind, which is then never shown. */
const AFTER_NEARBY_MS = 1000;
/** Small earlier inputs go along, in case their datagram was lost. */
const REPEATS = 2;
const REPEATED_BYTES_MAX = 128;

/** The rest of the client. */
export interface DirectOwner {
  random: RandomBytes;
  host(): number | undefined;
  /** `numbered` is the number and the data. */
  takeLatest(seat: number, kind: number, numbered: Reader): void;
  takePreviews(seat: number, pairs: Reader): void;
}

export class Direct implements Extension {
  private readonly paths = new Map<number, DirectPath>();
  /** By kind. */
  private readonly relayedUntil = new Map<number, number>();
  private askAt = -Infinity;
  private leaseUntil = -Infinity;
  private heldKinds = 0;
  private session = NO_BYTES;
  private count = 0;
  private recent: Uint8Array[] = [];

  constructor(private readonly client: ExtensionHost, private readonly owner: DirectOwner) {}

  get isOn(): boolean {
    return this.client.welcome?.direct ?? false;
  }

  /** When to transmit. */
  get dueAt(): number {
    return Math.min(...this.leased.map(([, path]) => path.deadline));
  }

  /** By seat, the round trips of the paths that are faster than the relay. */
  get roundTrips(): Map<number, number> {
    return new Map(this.faster.map(([seat, path]) => [seat, path.rttMs]));
  }

  connect(): void {
    this.recent = [];
  }

  takePart(kind: number, body: Reader, { newest }: Arrival): void {
    if (kind !== PART.peers || !newest || !this.isOn) return;
    const { now, seat: ownSeat } = this.client;
    const unlisted = new Set(this.paths.values());
    this.heldKinds = body.u32();
    this.leaseUntil = now + LEASE_MS;
    while (body.left > 0) {
      const [seat, relayRttMs, address, key] = [body.u8(), body.u16(), readAddress(body), body.bytes(KEY_BYTES)];
      const known = this.paths.get(seat);
      const path = known && equal(known.key, key) ? known : new DirectPath(key.slice(), ownSeat, seat);
      this.paths.set(seat, path);
      path.relayRttMs = relayRttMs;
      path.open(address, now);
      unlisted.delete(path);
    }
    for (const path of unlisted) path.address = undefined;
  }

  deadline(): number {
    return Infinity;
  }

  write(parts: Writer): void {
    if (!this.isOn || this.client.now < this.askAt || parts.bodyLeft < 0) return;
    this.askAt = this.client.now + ASK_MS;
    parts.part(PART.peersWanted, NO_BYTES);
  }

  isFlushed(): boolean {
    return true;
  }

  nextEvent(): undefined {
    return undefined;
  }

  /** Gives its number and data, and sends those where that is faster. Only the relay knows who is nearby. */
  sendLatest(kind: number, to: Audience, data: Uint8Array): Uint8Array {
    this.count = this.count % 0xffffffff + 1;
    if (this.count === 1) this.session = this.owner.random(4);
    const numbered = new Writer().bytes(this.session).u32(this.count).bytes(data).finish();
    const named = to === "host" ? [this.owner.host()] : typeof to === "object" ? to : [];
    if (to === "nearby") this.relayedUntil.set(kind, this.client.now + AFTER_NEARBY_MS);
    if (this.isHeld(kind) || this.client.now < (this.relayedUntil.get(kind) ?? -Infinity)) return numbered;
    for (const [seat, path] of this.faster) {
      if (to !== "everyone" && !named.includes(seat)) continue;
      path.queue(DIRECT_PART.latest, concat(Uint8Array.of(kind), numbered), this.client.now);
    }
    return numbered;
  }

  sendPreview(frame: number, sequence: number, input: Uint8Array): void {
    const entry = new Writer().u16(sequence).bytes(input).finish();
    const pair = new Writer().u32(frame).part(this.client.seat, entry).finish();
    const isSmall = pair.length <= REPEATED_BYTES_MAX;
    const pairs = concat(...isSmall ? this.recent : [], pair);
    for (const [, path] of this.faster) path.queue(DIRECT_PART.preview, pairs, this.client.now);
    this.recent = [...this.recent, isSmall ? pair : NO_BYTES].slice(-REPEATS);
  }

  transmit(): Outgoing | undefined {
    const { now } = this.client;
    const path = this.leased.find(([, each]) => each.deadline <= now)?.[1];
    return path?.address && { datagram: path.transmit(now, this.owner.random), to: path.address };
  }

  receive(datagram: Uint8Array): void {
    const [, seat] = datagram;
    const path = this.leased.find(([each]) => each === seat)?.[1];
    for (const { kind, body } of path?.receive(datagram, this.client.now) ?? []) {
      const reader = new Reader(body);
      if (kind === DIRECT_PART.preview && this.client.welcome?.previews) {
        this.owner.takePreviews(seat, reader);
      } else if (kind === DIRECT_PART.latest && body.length <= 1 + NUMBER_BYTES + LATEST_MAX && !this.isHeld(body[0])) {
        this.owner.takeLatest(seat, reader.u8(), reader);
      }
    }
  }

  private get leased(): [number, DirectPath][] {
    return this.client.link && this.client.now < this.leaseUntil ? Array.from(this.paths) : [];
  }

  private get faster(): [number, DirectPath][] {
    const { now, link } = this.client;
    return this.leased.filter(([, path]) => path.works(now) && path.rttMs < (link?.rttMs ?? 0) + path.relayRttMs);
  }

  private isHeld(kind: number): boolean {
    return kind < HELD_KINDS && (this.heldKinds >>> kind & 1) === 1;
  }
}
