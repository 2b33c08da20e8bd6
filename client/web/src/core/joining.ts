/** Finds the room: at its relay, wherever that sends the client, or at the standby. */

import { type Address, isSameNode } from "../wire/address.js";
import { COOKIE_BYTES, type JoinRequest, NONCE_BYTES, type Welcome, writeJoin } from "../wire/handshake.js";
import type { Reason } from "../wire/names.js";
import type { Ticket } from "../wire/ticket.js";
import { Attempt, type Outgoing, type RandomBytes } from "../base/attempt.js";
import type { Log } from "./log.js";

const ASK_STANDBY_AFTER_MS = 1000;
const NO_SUCH_ROOM_MS = 3000;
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
  private readonly session: Uint8Array;
  private hasJoined = false;
  private atNode: Attempt | undefined;
  private atStandby: Attempt | undefined;
  private askStandbyAt = Infinity;
  /** The relay that the room was taken from, until it has been shown a later claim. */
  private previousNode: Address[] = [];
  private readonly queued: Outgoing[] = [];

  constructor(private readonly ticket: Ticket, private readonly log: Log, private readonly random: RandomBytes) {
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
    const { position, recoveryLog } = this.log;
    return { session: this.session, sameSession: this.hasJoined, from: position, claim: recoveryLog.claim };
  }

  /** Asks the room's relay. The standby is asked too, if not already then soon. */
  start(now: number): void {
    this.atNode = new Attempt(this.ticket, this.node, this.random);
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
    this.epoch = Math.max(this.epoch, epoch);
    this.node = node;
  }

  transmit(now: number): Outgoing | undefined {
    if (now >= this.askStandbyAt) this.askStandby();
    this.fence();
    return this.queued.shift() ?? this.attempts.find(({ deadline }) => now >= deadline)?.nextJoin(this.request, now);
  }

  receive(datagram: Uint8Array, now: number): Outcome | undefined {
    for (const attempt of this.attempts) {
      const answer = attempt.read(datagram);
      if (!answer) continue;
      if (answer.type !== "refusal" && answer.type !== "challenge") attempt.lacksRoomSince = Infinity;
      switch (answer.type) {
        case "challenge":
          return undefined;
        case "welcome":
          if (answer.epoch < this.epoch) return undefined;
          if (this.log.goesOnWith(answer)) return this.admit(attempt, answer, now);
          this.follow(answer.epoch, attempt.node, now);
          return { type: "moved" };
        case "refusal":
          if (answer.reason === "no_such_room" && !this.isRoomGone(attempt, now)) return undefined;
          return { type: "refused", reason: answer.reason };
        case "redirect":
          if (answer.epoch <= this.epoch) return undefined;
          this.follow(answer.epoch, answer.node, now);
          return { type: "moved" };
        case "summons":
          this.queued.push(...attempt.answerSummons(answer, this.log.recoveryLog));
      }
    }
    return undefined;
  }

  private askStandby(): void {
    this.askStandbyAt = Infinity;
    if (this.standby.length === 0 || isSameNode(this.standby, this.node)) return;
    this.atStandby ??= new Attempt(this.ticket, this.standby, this.random);
  }

  /** One relay's `no_such_room` is not final, since the other may have the room, or be about to. */
  private isRoomGone(refused: Attempt, now: number): boolean {
    refused.lacksRoomSince = Math.min(refused.lacksRoomSince, now);
    this.askStandby();
    const since = Math.max(...this.attempts.map((attempt) => attempt.lacksRoomSince));
    return this.atNode !== undefined && now >= since + (this.hasJoined && !this.log.endReason ? NO_SUCH_ROOM_MS : 0);
  }

  private admit(attempt: Attempt, welcome: Welcome, now: number): Outcome {
    if (attempt === this.atStandby && this.hasJoined) this.previousNode = this.node;
    this.node = attempt.node;
    this.epoch = welcome.epoch;
    this.hasJoined = true;
    this.queued.length = 0;
    const { nonce, to, sentAt } = attempt.route;
    return { type: "admitted", admission: { welcome, nonce, to, rttMs: now - sentAt } };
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
