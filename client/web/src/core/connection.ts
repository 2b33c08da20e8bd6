/** One connection, from WELCOME on: acts on the relay's datagrams, and says what it is owed in return. */

import type { RoomEvent } from "../base/events.js";
import { type Address, readNode } from "../wire/address.js";
import { equal, NO_BYTES, Reader, Writer } from "../wire/bytes.js";
import { connectionKeys } from "../wire/crypto.js";
import { type Downlink, DatagramCodec, PART, STAMPS_PER_MS, TYPE } from "../wire/datagram.js";
import { readCheckpoint } from "../wire/failover.js";
import type { Welcome } from "../wire/handshake.js";
import { type Reason, reasonOf } from "../wire/names.js";
import type { Ticket } from "../wire/ticket.js";
import { type Piece, readPiece, readReceipt, STREAM } from "../wire/transfer.js";
import { Assembly } from "./assembly.js";
import type { Outgoing } from "../base/attempt.js";
import { Download } from "./download.js";
import type { Arrival, Extension } from "../base/extension.js";
import type { Admission } from "./joining.js";
import { Link } from "../wire/link.js";
import type { Log } from "./log.js";
import type { Outbound } from "./outbound.js";
import type { FrameClock } from "../base/frame-clock.js";
import type { Previews } from "./previews.js";
import type { RosterCopy } from "./roster-copy.js";
import { Uplink } from "./uplink.js";
import { TickClock } from "../base/tick-clock.js";

const STALL_MS = 100;
const RELAY_HEARTBEAT_MS = 250;
const PROMPTLY_MS = 4;
/** Further behind than this, the relay sends at the pace of the acknowledgements. */
const LIVE_FRAMES = 2;

/** What outlives a connection, and whom it tells. */
export interface Owner {
  ticket: Ticket;
  log: Log;
  outbound: Outbound;
  extensions: Extension[];
  frameClock: FrameClock;
  previews: Previews;
  rosterCopy: RosterCopy | undefined;
  heard(): void;
  stalled(ms: number): void;
  tell(event: RoomEvent): void;
  nameStandby(standby: Address[]): void;
  move(epoch: number, node: Address[]): void;
  close(reason: Reason): void;
}

export class Connection {
  readonly welcome: Welcome;
  readonly link: Link;
  readonly clock: TickClock;
  readonly uplink: Uplink;
  readonly snapshot: Download | undefined;
  private readonly to: Address;
  private readonly codec: DatagramCodec;
  private readonly assembly: Assembly;
  private hasHadRecords = false;
  /** Whether the relay's newest frame has arrived at some time, and whether the game has been live. */
  private hasReceivedAll = false;
  private hasGameCaughtUp = false;
  private checkpoint: Download | undefined;
  private owesCheckpointHeld = false;
  private pathToken = NO_BYTES;
  private newestAt = Infinity;
  private owesPath = false;
  private lastWaiting = NO_BYTES;

  constructor(private readonly owner: Owner, { welcome, nonce, to, rttMs }: Admission, previous?: Connection) {
    const keys = connectionKeys(owner.ticket.seatKey, nonce, welcome.relayNonce);
    this.welcome = welcome;
    this.to = to;
    this.codec = new DatagramCodec(keys, welcome.connection, welcome.encrypted);
    this.link = new Link(rttMs);
    this.clock = new TickClock(welcome.tickHz, welcome.nextFrame);
    this.assembly = new Assembly(welcome.firstRecord, welcome.anchor);
    this.uplink = new Uplink(owner.outbound, owner.extensions, this.link, this.clock, this.writeAnswers.bind(this));
    if (welcome.snapshotSize > 0) {
      this.snapshot = previous?.downloadToResume(welcome)
        ?? new Download(STREAM.snapshot, welcome.firstFrame - 1, welcome.snapshotSize);
    }
  }

  /** After anything that moves the relay's frame or the game's. */
  trackProgress(): void {
    const { frames, position } = this.owner.log;
    const { relayFrame, periodMs } = this.clock;
    this.hasReceivedAll ||= (this.snapshot?.progress ?? 1) === 1 && (position?.frame ?? 0) >= relayFrame;
    frames.track(relayFrame, periodMs, this.snapshot?.progress, this.hasReceivedAll);
    this.hasGameCaughtUp ||= frames.progress === 1 && !this.owner.log.isGameLoading;
  }

  transmit(now: number): Outgoing | undefined {
    const parts = this.uplink.nextParts(now, this.isGameBehind);
    if (!parts) return undefined;
    return { datagram: this.codec.writeUplink(this.link.nextHead(now), this.assembly.next, parts), to: this.to };
  }

  /** FRAMES, NOTICE or PROBE. */
  receive(datagram: Uint8Array, now: number, timely: boolean): void {
    if (datagram[0] === TYPE.probe) {
      this.takeProbe(this.codec.readProbe(datagram), now);
      return;
    }
    const { codec } = this;
    const downlink = datagram[0] === TYPE.frames ? codec.readFrames(datagram) : codec.readNotice(datagram);
    if (!downlink) return;
    const order = this.link.accept(downlink.link, now, timely);
    if (order === "replayed") {
      // The copy that came first may have been a shortened one.
      this.takeRecords(downlink, now);
      return;
    }
    const arrival = { newest: order === "newest", nextInput: downlink.nextInput };
    if (arrival.newest) {
      this.owner.outbound.acknowledge(downlink.nextInput, downlink.nextReport);
      if (timely) this.noteStall(now);
      this.newestAt = now;
      this.clock.observe(downlink, now);
      this.owner.frameClock.observe(downlink, this.link, now);
    }
    this.owner.heard();
    this.takeRecords(downlink, now);
    for (const { kind, body } of new Reader(downlink.parts).parts()) this.takePart(kind, body, arrival, now);
  }

  /** Moves whole frames on to the log, while the game keeps up. */
  assemble(now: number): void {
    const { log, outbound, ticket } = this.owner;
    for (let frame; !log.frames.isFull && (frame = this.assembly.nextFrame(log.position?.frame));) {
      this.hasReceivedAll ||= frame.number + 1 >= this.clock.relayFrame;
      for (const entry of log.takeFrame(frame, this.welcome, this.hasReceivedAll ? now : undefined)) {
        if (entry.type === "snapshotDonor" && entry.seat === ticket.seat) outbound.donateSnapshot(entry.frame);
      }
      if (this.clock.relayFrame - frame.number > LIVE_FRAMES) this.uplink.answerBy(now + PROMPTLY_MS);
    }
  }

  /**
   * Whether the relay must not expect inputs, votes or a result from the game yet. One that has caught up and then
   * lags is not behind in this sense: it is what `wait_ms` is for.
   */
  private get isGameBehind(): boolean {
    const { endReason, frames } = this.owner.log;
    return !this.hasGameCaughtUp || endReason !== undefined && frames.deadline < Infinity;
  }

  /** A run keeps one snapshot of a frame. A state room's is made anew when it is needed. */
  private downloadToResume({ run, firstFrame, snapshotSize, stateRoom }: Welcome): Download | undefined {
    const { welcome, snapshot } = this;
    const isSame = run === welcome.run && firstFrame === welcome.firstFrame && snapshotSize === welcome.snapshotSize;
    return isSame && !stateRoom && snapshot && snapshot.progress < 1 ? snapshot : undefined;
  }

  private takeProbe(token: Uint8Array | undefined, now: number): void {
    if (!token) return;
    // A PROBE can be replayed, so a known token waits for an UPLINK that is due anyway.
    if (!equal(token, this.pathToken)) this.uplink.answerBy(now);
    this.pathToken = token;
    this.owesPath = true;
  }

  private takeRecords({ records }: Downlink, now: number): void {
    if (records.length === 0) return;
    this.hasHadRecords = true;
    for (const record of records) {
      if (this.assembly.takeRecord(record)) this.uplink.answerBy(now + PROMPTLY_MS);
    }
    this.assemble(now);
    if (this.assembly.lacksKey) this.uplink.answerBy(now + PROMPTLY_MS);
  }

  private takePart(kind: number, bytes: Uint8Array, arrival: Arrival, now: number): void {
    const body = new Reader(bytes);
    switch (kind) {
      case PART.key:
        this.assembly.takeKey(body.u32(), body.bytes(32));
        this.assemble(now);
        break;
      case PART.piece:
        this.takePiece(readPiece(body));
        this.uplink.answerBy(now + PROMPTLY_MS);
        break;
      case PART.receipt: {
        const receipt = readReceipt(body);
        const upload = this.owner.outbound.uploads.get(receipt.stream);
        if (arrival.newest) upload?.takeReceipt(receipt, now - this.link.rttMs);
        break;
      }
      case PART.waiting:
        if (arrival.newest) this.takeWaiting(bytes);
        break;
      case PART.historyWanted:
        if (arrival.newest) this.giveHistory(body.u32());
        break;
      case PART.preview:
        this.owner.previews.take(body, now);
        break;
      case PART.presence:
        if (arrival.newest) this.owner.rosterCopy?.takePresence(bytes);
        break;
      case PART.roster:
        if (this.owner.rosterCopy?.takeEntries(bytes)) this.uplink.answerBy(now + PROMPTLY_MS);
        break;
      case PART.move:
        this.owner.move(body.u32(), readNode(body));
        break;
      case PART.close:
        this.owner.close(reasonOf(body.u8()));
        break;
      default:
        for (const extension of this.owner.extensions) extension.takePart(kind, new Reader(bytes), arrival);
    }
  }

  private takePiece(piece: Piece): void {
    if (piece.stream === STREAM.snapshot) {
      const whole = this.snapshot?.take(piece);
      if (whole) this.owner.log.takeSnapshot(whole, this.welcome);
    } else if (piece.stream === STREAM.checkpoint) {
      if (!this.checkpoint || piece.name > this.checkpoint.name) {
        this.checkpoint = new Download(piece.stream, piece.name, piece.totalSize);
      }
      this.owesCheckpointHeld = true;
      const whole = this.checkpoint.take(piece);
      if (!whole) return;
      const checkpoint = readCheckpoint(whole);
      this.owner.log.recoveryLog.takeCheckpoint(checkpoint);
      this.owner.nameStandby(checkpoint.standby);
    }
  }

  private takeWaiting(bytes: Uint8Array): void {
    if (equal(bytes, this.lastWaiting)) return;
    this.lastWaiting = bytes;
    const body = new Reader(bytes);
    this.owner.tell({ type: "waiting", frame: body.u32(), seats: Array.from(body.rest()) });
  }

  private giveHistory(end: number): void {
    const { outbound, log } = this.owner;
    if (outbound.isUploading(STREAM.history, end)) return;
    outbound.upload({ stream: STREAM.history, name: end, data: log.recoveryLog.historyBefore(end) });
  }

  /** A room that seals no frame at a tick still sends heartbeats. */
  private noteStall(now: number): void {
    const isSteady = this.clock.isTicking && !this.welcome.stateRoom;
    const lateMs = now - this.newestAt - this.clock.periodMs - (isSteady ? 0 : RELAY_HEARTBEAT_MS);
    if (lateMs >= STALL_MS) this.owner.stalled(lateMs);
  }

  private writeAnswers(parts: Writer, now: number): void {
    const { log, rosterCopy, frameClock } = this.owner;
    if (!this.welcome.stateRoom && (log.isGameLoading || this.clock.relayFrame === 0)) rosterCopy?.ask(parts, now);
    if (this.welcome.previews && frameClock.needMs > 0) {
      parts.part(PART.lead, new Writer().u16(Math.min(frameClock.needMs * STAMPS_PER_MS, 0xffff)).finish());
    }
    const receipt = this.hasHadRecords ? this.assembly.receipt() : this.snapshot?.receipt();
    if (receipt) parts.part(PART.receipt, receipt);
    if (this.owesPath) parts.part(PART.path, this.pathToken);
    if (this.assembly.lacksKey) parts.part(PART.keyWanted, new Writer().u32(this.assembly.next).finish());
    if (this.checkpoint && this.owesCheckpointHeld) {
      parts.part(PART.checkpointHeld, new Writer().u32(this.checkpoint.name).u16(this.checkpoint.next).finish());
    }
    this.owesPath = this.owesCheckpointHeld = false;
  }
}
