/** A join at one relay: repeats the JOIN, finds an address that works, and answers a SUMMONS. */

import type { Address } from "../wire/address.js";
import {
  type Answer, COOKIE_BYTES, excludesOurVersion, type JoinRequest, NONCE_BYTES, readAnswer, type Summons,
  writeEvidence, writeJoin,
} from "../wire/handshake.js";
import type { Ticket } from "../wire/ticket.js";
import { pieceCount, STREAM, type Transfer, writePiece } from "../wire/transfer.js";
import { Backoff, type RandomBytes, RETRY_MS } from "./backoff.js";
import type { RecoveryLog } from "./recovery-log.js";

const HURRIED_TRIES = 3;
const TRIES_AN_ADDRESS = 2;
/** After so many unanswered tries, an address that once worked is doubted. */
const UNANSWERED_TRIES_MAX = 16;
const WANTED_BITS = 32;

export interface Outgoing {
  datagram: Uint8Array;
  to: Address;
}

/** Each address has a nonce of its own, so an answer shows which one it came through. */
interface Route {
  to: Address;
  nonce: Uint8Array;
  cookie: Uint8Array;
  sentAt: number;
  /** Of the CHALLENGE, since other answers may wait at the relay. */
  rttMs?: number;
}

export class Attempt {
  deadline = 0;
  /** Since when the relay has been saying `no_such_room`. */
  lacksRoomSince = Infinity;
  hasAnswered = false;
  /** The time spent asking since the last answer. */
  silentMs = 0;
  /** The last answer was VERSIONS. That is unsigned, so the attempt goes on. */
  hasOtherVersion = false;
  /** The one that was tried or has answered last. */
  route: Route;
  private readonly routes: Route[];
  private readonly backoff: Backoff;
  /** The wait that was planned after the last JOIN, or 0 if that was answered. */
  private waitMs = 0;
  private triesLeftOnRoute = TRIES_AN_ADDRESS;
  private evidence: Transfer | undefined;

  /** `quickTries` come before the backoff, and again after the first CHALLENGE. */
  constructor(
    private readonly ticket: Ticket, readonly node: Address[], private readonly quickTries: number, random: RandomBytes,
  ) {
    const cookie = new Uint8Array(COOKIE_BYTES);
    this.routes = node.map((to) => ({ to, nonce: random(NONCE_BYTES), cookie, sentAt: 0 }));
    this.route = this.routes[0];
    // An address that does not work must not use up the quick ones.
    this.backoff = new Backoff(Math.max(quickTries, TRIES_AN_ADDRESS * node.length), random);
  }

  /** `otherAnswers` says that another relay does, so that the client's own link is not why this one is silent. */
  nextJoin(request: JoinRequest, otherAnswers: boolean, now: number): Outgoing {
    if (this.triesLeftOnRoute-- === 0) {
      this.route = this.routes[(this.routes.indexOf(this.route) + 1) % this.routes.length];
      this.triesLeftOnRoute = TRIES_AN_ADDRESS - 1;
    }
    // Counted as planned, since an app that was suspended has not been asking.
    this.silentMs += this.waitMs;
    this.waitMs = this.backoff.nextMs(otherAnswers && !this.hasAnswered);
    this.deadline = now + this.waitMs;
    this.route.sentAt = now;
    return { datagram: writeJoin(this.ticket, this.route.nonce, this.route.cookie, request), to: this.route.to };
  }

  /** Asks quickly again, since an answer matters now. */
  hurry(now: number): void {
    this.backoff.reset(HURRIED_TRIES);
    const savedMs = Math.max(0, this.deadline - now - RETRY_MS);
    this.deadline -= savedMs;
    this.waitMs = Math.max(0, this.waitMs - savedMs);
  }

  /** Undefined unless the datagram answers this attempt. */
  read(datagram: Uint8Array, now: number): Answer | undefined {
    for (const route of this.routes) {
      if (excludesOurVersion(route.nonce, datagram)) this.hasOtherVersion = true;
      const answer = readAnswer(this.ticket, route.nonce, datagram);
      if (!answer) continue;
      this.hasOtherVersion = false;
      const isLateRival = route !== this.route && this.triesLeftOnRoute > TRIES_AN_ADDRESS;
      if (isLateRival && answer.type === "challenge") return undefined;
      this.route = route;
      this.triesLeftOnRoute = UNANSWERED_TRIES_MAX;
      this.hasAnswered = true;
      this.silentMs = this.waitMs = 0;
      if (answer.type === "challenge") this.takeCookie(answer.cookie, now);
      return answer;
    }
    return undefined;
  }

  answerSummons({ record, firstPiece, wanted }: Summons, source: RecoveryLog): Outgoing[] {
    if (this.evidence?.name !== record) {
      this.evidence = { stream: STREAM.evidence, name: record, data: source.gather(record) };
    }
    const { evidence, route: { nonce, to } } = this;
    return Array.from({ length: WANTED_BITS }, (_, bit) => firstPiece + bit)
      .filter((index, bit) => wanted >>> bit & 1 && index < pieceCount(evidence.data.length))
      .map((index) => ({ datagram: writeEvidence(this.ticket, nonce, writePiece(evidence, index)), to }));
  }

  private takeCookie(cookie: Uint8Array, now: number): void {
    this.route.cookie = cookie;
    // Only the first is answered at once, or a relay that keeps challenging would set the pace.
    if (this.route.rttMs !== undefined) return;
    this.route.rttMs = now - this.route.sentAt;
    this.deadline = 0;
    this.backoff.reset(this.quickTries);
  }
}
