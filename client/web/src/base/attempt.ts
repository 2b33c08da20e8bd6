/** A join at one relay: repeats the JOIN, finds an address that works, and answers a SUMMONS. */

import type { Address } from "../wire/address.js";
import {
  type Answer, COOKIE_BYTES, excludesOurVersion, type JoinRequest, NONCE_BYTES, readAnswer, type Summons,
  writeEvidence, writeJoin,
} from "../wire/handshake.js";
import type { Ticket } from "../wire/ticket.js";
import { pieceCount, STREAM, type Transfer, writePiece } from "../wire/transfer.js";
import type { RecoveryLog } from "./recovery-log.js";

const REPEAT_MS = 100;
const SLOW_REPEAT_MS = 400;
const QUICK_TRIES = 50;
const TRIES_AN_ADDRESS = 2;
/** After so many unanswered tries, an address that once worked is doubted. */
const UNANSWERED_TRIES_MAX = 20;
const WANTED_BITS = 32;

export interface Outgoing {
  datagram: Uint8Array;
  to: Address;
}

export type RandomBytes = (size: number) => Uint8Array;

/** Each address has a nonce of its own, so an answer shows which one it came through. */
interface Route {
  to: Address;
  nonce: Uint8Array;
  cookie: Uint8Array;
  sentAt: number;
}

export class Attempt {
  deadline = 0;
  /** Since when the relay has been saying `no_such_room`. */
  lacksRoomSince = Infinity;
  /** The last answer was VERSIONS. That is unsigned, so the attempt goes on. */
  hasOtherVersion = false;
  /** The one that was tried or has answered last. */
  route: Route;
  private readonly routes: Route[];
  private tries = 0;
  private triesLeftOnRoute = TRIES_AN_ADDRESS;
  private evidence: Transfer | undefined;

  constructor(private readonly ticket: Ticket, readonly node: Address[], random: RandomBytes) {
    const cookie = new Uint8Array(COOKIE_BYTES);
    this.routes = node.map((to) => ({ to, nonce: random(NONCE_BYTES), cookie, sentAt: 0 }));
    this.route = this.routes[0];
  }

  nextJoin(request: JoinRequest, now: number): Outgoing {
    if (this.triesLeftOnRoute-- === 0) {
      this.route = this.routes[(this.routes.indexOf(this.route) + 1) % this.routes.length];
      this.triesLeftOnRoute = TRIES_AN_ADDRESS - 1;
    }
    this.deadline = now + (++this.tries < QUICK_TRIES ? REPEAT_MS : SLOW_REPEAT_MS);
    this.route.sentAt = now;
    return { datagram: writeJoin(this.ticket, this.route.nonce, this.route.cookie, request), to: this.route.to };
  }

  /** Undefined unless the datagram answers this attempt. */
  read(datagram: Uint8Array): Answer | undefined {
    for (const route of this.routes) {
      if (excludesOurVersion(route.nonce, datagram)) this.hasOtherVersion = true;
      const answer = readAnswer(this.ticket, route.nonce, datagram);
      if (!answer) continue;
      this.hasOtherVersion = false;
      const isLateRival = route !== this.route && this.triesLeftOnRoute > TRIES_AN_ADDRESS;
      if (isLateRival && answer.type === "challenge") return undefined;
      this.route = route;
      this.triesLeftOnRoute = UNANSWERED_TRIES_MAX;
      if (answer.type === "challenge") {
        // Only the first is answered at once, or a relay that keeps challenging would set the pace.
        if (route.cookie.every((byte) => byte === 0)) this.deadline = 0;
        route.cookie = answer.cookie;
      }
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
}
