/** Finds the room: at its relay, wherever that sends the client, or at the standby. */

import { type Address, isSameNode } from "../wire/address.js";
import { COOKIE_BYTES, type JoinRequest, NONCE_BYTES, type Welcome, writeJoin } from "../wire/handshake.js";
import type { Reason } from "../wire/names.js";
import type { Ticket } from "../wire/ticket.js";
import { Attempt, type Outgoing } from "../base/attempt.js";
import { jitterMs, type RandomBytes } from "../base/backoff.js";
import type { Log } from "./log.js";

const ASK_STANDBY_AFTER_MS = 1000;
const STANDBY_JITTER_MS = 50;
/** A join at a live relay is answered at once, so there only loss makes it repeat. */
const QUICK_TRIES = 10;
/** A takeover, or a rejoin at a relay that fell silent, mostly waits whatever is sent. */
const QUICK_TRIES_AFTER_SILENCE = 3;
/** One relay's `no_such_room` is final when the other has been silent this long. */
const DEAD_AFTER_MS = 3000;
/** That silence may have been the client's own link, so the other gets a last chance. */
const LAST_CHANCE_MS = 400;
/** Longer than a takeover. */
const ANY_EPOCH_AFTER_MS = 3000;
const FENCING_JOINS = 3;
const SESSION_BYTES = 8;

export interface Admission {
  welcome: Welcome;
  nonce: Uint8Array;
  to: Address;
  rttMs: number;
}

export type Outcome =
  | { type: "admitted"; admission: Admission }
  | { type: "refused"; reason: Reason }
  | { type: "moved" };

export class Joining {
  private node: Address[];
  private standby: Address[];
  private epoch = 0;
  private startedAt = 0;
  private readonly session: Uint8Array;
  private hasJoined = false;
  private atNode: Attempt | undefined;
  private atStandby: Attempt | undefined;
  private askStandbyAt = Infinity;
  /** The relay that the room was taken from, until it has been shown a later claim. */
  private previousNode: Address[] = [];
  private readonly queued: Outgoing[] = [];

  constructor(
    private readonly ticket: Ticket, private readonly log: Log, private readonly random: RandomBytes,
    private readonly direct = false,
  ) {
    this.node = ticket.node;
    this.standby = ticket.standby;
    this.session = random(SESSION_BYTES);
  }

  get deadline(): number {
    if (this.queued.length > 0) return 0;
    return Math.min(this.askStandbyAt, ...this.attempts.map((attempt) => attempt.deadline));
  }

  /** The best explanation, if the search is given up now. */
  get failure(): Reason {
    if (this.attempts.some((attempt) => attempt.hasOtherVersion)) return "version_mismatch";
    return this.atNode && this.atNode.lacksRoomSince < Infinity ? "no_such_room" : "unreachable";
  }

  private get attempts(): Attempt[] {
    return [this.atNode, this.atStandby].filter((attempt) => attempt !== undefined);
  }

  private get request(): JoinRequest {
    const { position, recoveryLog, isGameLoading: isLoading } = this.log;
    const { session, hasJoined: sameSession, direct } = this;
    return { session, sameSession, isLoading, direct, from: position, claim: recoveryLog.claim };
  }

  /** Asks the room's relay. The standby is asked too, if not already then soon. */
  start(now: number): void {
    const quickTries = this.atStandby?.hasAnswered ? QUICK_TRIES_AFTER_SILENCE : QUICK_TRIES;
    this.atNode = new Attempt(this.ticket, this.node, quickTries, this.random);
    this.startedAt = now;
    this.askStandbyAt = Math.min(this.askStandbyAt, now + ASK_STANDBY_AFTER_MS);
  }

  /** Ends all attempts, and puts off asking the standby. */
  cancelAttempts(until = Infinity): void {
    this.atNode = this.atStandby = undefined;
    this.askStandbyAt = until;
  }

  nameStandby(standby: Address[]): void {
    if (standby.length > 0) this.standby = standby;
  }

  /** After MOVE or REDIRECT. With no address, only the standby can help. */
  follow(epoch: number, node: Address[], now: number): void {
    this.cancelAttempts(node.length > 0 ? Infinity : now);
    if (node.length === 0) return;
    this.epoch = epoch;
    this.node = node;
  }

  transmit(now: number): Outgoing | undefined {
    if (now >= this.askStandbyAt) this.askStandby(now);
    this.fence();
    if (this.queued.length > 0) return this.queued.shift();
    const due = this.attempts.find(({ deadline }) => now >= deadline);
    // First joins do not come all at once, and so need not spare a relay that seems dead.
    return due?.nextJoin(this.request, this.hasJoined && this.otherThan(due)?.hasAnswered === true, now);
  }

  receive(datagram: Uint8Array, now: number): Outcome | undefined {
    for (const attempt of this.attempts) {
      const answer = attempt.read(datagram, now);
      if (!answer) continue;
      if (answer.type !== "refusal" && answer.type !== "challenge") attempt.lacksRoomSince = Infinity;
      switch (answer.type) {
        case "challenge":
          return undefined;
        case "welcome":
          if (answer.epoch < this.epoch && !this.takesAnyEpoch(now)) return undefined;
          if (this.log.goesOnWith(answer)) return this.admit(attempt, answer, now);
          this.follow(answer.epoch, attempt.node, now);
          return { type: "moved" };
        case "refusal":
          if (answer.reason === "no_such_room" && !this.isRoomGone(attempt, now)) return undefined;
          return { type: "refused", reason: answer.reason };
        case "redirect":
          if (!this.isWorthFollowing(answer.epoch, answer.node, now)) return undefined;
          this.follow(answer.epoch, answer.node, now);
          return { type: "moved" };
        case "summons":
          this.queued.push(...attempt.answerSummons(answer, this.log.recoveryLog));
          attempt.hurry(now);
      }
    }
    return undefined;
  }

  /**
   * A Redis that has lost writes gives out epochs again, so the room's run may not have the highest. A search that
   * leads nowhere therefore stops comparing them.
   */
  private takesAnyEpoch(now: number): boolean {
    return this.atNode !== undefined && now - this.startedAt >= ANY_EPOCH_AFTER_MS;
  }

  private isWorthFollowing(epoch: number, node: Address[], now: number): boolean {
    return epoch > this.epoch || (this.takesAnyEpoch(now) && !isSameNode(node, this.node));
  }

  private otherThan(attempt: Attempt): Attempt | undefined {
    return attempt === this.atNode ? this.atStandby : this.atNode;
  }

  private askStandby(now: number): void {
    this.askStandbyAt = Infinity;
    if (this.atStandby || this.standby.length === 0 || isSameNode(this.standby, this.node)) return;
    this.atStandby = new Attempt(this.ticket, this.standby, QUICK_TRIES_AFTER_SILENCE, this.random);
    // Not at once, because all of a crashed node's players notice it together.
    this.atStandby.deadline = now + jitterMs(this.random, STANDBY_JITTER_MS);
  }

  /** One relay's `no_such_room` is not final, since the other may have the room, or be about to. */
  private isRoomGone(refused: Attempt, now: number): boolean {
    this.askStandby(now);
    const other = this.otherThan(refused);
    if (refused.lacksRoomSince === Infinity) {
      refused.lacksRoomSince = now;
      other?.hurry(now);
    }
    if (!other) return refused === this.atNode;
    return other.lacksRoomSince < Infinity
      || (other.silentMs >= DEAD_AFTER_MS && now >= refused.lacksRoomSince + LAST_CHANCE_MS);
  }

  private admit(attempt: Attempt, welcome: Welcome, now: number): Outcome {
    if (attempt === this.atStandby && this.hasJoined) this.previousNode = this.node;
    this.node = attempt.node;
    this.epoch = welcome.epoch;
    this.hasJoined = true;
    this.queued.length = 0;
    const { nonce, to, sentAt, rttMs = now - sentAt } = attempt.route;
    return { type: "admitted", admission: { welcome, nonce, to, rttMs } };
  }

  /** The old relay may be alive but cut off. A claim from the new epoch stops it. */
  private fence(): void {
    const old = this.previousNode;
    if (old.length === 0 || this.log.recoveryLog.claim?.epoch !== this.epoch) return;
    const datagram = writeJoin(this.ticket, this.random(NONCE_BYTES), new Uint8Array(COOKIE_BYTES), this.request);
    for (let i = 0; i < FENCING_JOINS; i++) this.queued.push({ datagram, to: old[i % old.length] });
    this.previousNode = [];
  }
}
