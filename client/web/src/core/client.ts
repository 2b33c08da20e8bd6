/**
 * A seat in a room, with no I/O and no clock: give it datagrams and the time, and take datagrams and events.
 * Times are milliseconds on any clock that does not go back.
 */

import { TickrelayError } from "../wire/errors.js";
import type { Preview, RoomEvent, Roster } from "../base/events.js";
import { type Clock, FrameClock } from "../base/frame-clock.js";
import type { LogEvent } from "../base/frame-queue.js";
import { Channels } from "../messages/channels.js";
import { Direct } from "../messages/direct.js";
import { Messages } from "../messages/messages.js";
import { Entities } from "../state/entities.js";
import { Replica } from "../state/replica.js";
import { Malformed } from "../wire/bytes.js";
import { DATAGRAM_MAX, TYPE } from "../wire/datagram.js";
import type { Welcome } from "../wire/handshake.js";
import type { Reason } from "../wire/names.js";
import { readTicket, type Ticket } from "../wire/ticket.js";
import type { Outgoing } from "../base/attempt.js";
import type { RandomBytes } from "../base/backoff.js";
import { Connection } from "./connection.js";
import { checkDuration, checkFrame, copyOf, type Data } from "../base/arguments.js";
import type { Extension } from "../base/extension.js";
import { type Admission, Joining } from "./joining.js";
import type { Link } from "../wire/link.js";
import { Log, type Resume } from "./log.js";
import { INPUT_MAX, Outbound } from "./outbound.js";
import { Previews } from "./previews.js";
import { RosterCopy } from "./roster-copy.js";
import type { SendQueue } from "../base/send-queue.js";
import { LONGEST_QUIET_MS } from "./uplink.js";
import type { Stats, Status } from "./stats.js";

const JOIN_TIMEOUT_MS = 10_000;
/** For finding the room again when only its closing is left: after the last frame, or while leaving. */
const CLOSING_TIMEOUT_MS = 3000;
/** A held message, or an edit in a paused room, must not keep a leaving player for ever. */
const FLUSH_TIMEOUT_MS = 5000;
const SUSPECT_AFTER = { ms: 300, ticks: 2, msIfIdle: 800 };
const REJOIN_AFTER = { ms: 2000, ticks: 3 };
/** After a stall, so long is allowed for reading what has piled up. */
const DRAIN_MS = 100;
/** A background tab's timers may fire this seldom while it is still running. */
const THROTTLED_MS = 1500;
export const INPUT_LEAD_FRAMES_MAX = 1024;
/** The relay has no use for older hashes and snapshots. */
const REPORT_AGE_S = 4;
const PENDING_EVENTS_MAX = 64;

export interface ClientOptions {
  /** Go on from a saved state. Otherwise the room starts from its newest snapshot, or from frame 0. */
  resume?: Resume;
  /** Holds live frames back this long, and releases them evenly. By default they come as they arrive. */
  playoutMs?: number;
  /** How long the first join may take. The default is 10 seconds. */
  timeoutMs?: number;
  /**
   * The game loads after joining a lockstep room. It gets `roster` events, and no frame until `ready()`. The match's
   * start waits for that, up to the room's `load_timeout_ms`.
   */
  manualReady?: boolean;
  /**
   * In Node.js, in a room with `direct`: find direct paths to the other players who ask for them. They learn this
   * player's address.
   */
  direct?: boolean;
  /** Unpredictable bytes. */
  random: RandomBytes;
}

// It is an ExtensionHost, but cannot declare that: the published types lack its internal members.
export class Client {
  readonly ticket: Ticket;
  readonly messages: Messages;
  readonly entities: Entities;
  now: number;
  /** Why it has closed, once it has. */
  reason: Reason | undefined;
  /** Called when the game has queued something, so that `deadline()` may have moved. */
  wake: () => void = () => undefined;
  /** The time for which entities are interpolated. */
  drawTime: () => number = () => this.now;
  /** Whether to give `tick` events. */
  wantsTicks = () => false;
  /** @internal */
  isHidden = () => false;
  /** @internal A session takes the frames and previews in place of the game. */
  hasSession = false;
  /** @internal */
  readonly frameClock = new FrameClock();
  /** @internal */
  readonly log: Log;
  private readonly previews = new Previews(this.frameClock);
  private readonly rosterCopy: RosterCopy | undefined;
  private readonly outbound = new Outbound();
  private readonly joining: Joining;
  private readonly replica = new Replica(this);
  private readonly direct: Direct;
  private readonly extensions: Extension[];
  private connection: Connection | undefined;
  /** The same, but it stays when the connection has ended. */
  private latest: Connection | undefined;
  /** When silence ends the connection or, without one, the search for the room. */
  private expiresAt: number;
  private stalledAt = -Infinity;
  /** When a connection that was neglected for too long is replaced, whatever is heard. */
  private staleAt = Infinity;
  /** When the relay's silence is more than a few lost datagrams explain, and when the game is told so. */
  private suspectAt = Infinity;
  private tellReconnectingAt = Infinity;
  /** The game was told `reconnecting`, and is owed `joined`. */
  private isReconnecting = false;
  private isLeaving = false;
  private flushUntil = Infinity;
  private hasToldClosed = false;
  private readonly pendingEvents: RoomEvent[] = [];
  private readonly counts = {
    reconnects: 0, stalls: 0, stalledMs: 0, datagramsSent: 0, datagramsReceived: 0, bytesSent: 0, bytesReceived: 0,
  };


  constructor(ticket: string, options: ClientOptions, now: number) {
    this.ticket = readTicket(ticket);
    this.now = now;
    this.expiresAt = now + checkDuration("timeoutMs", options.timeoutMs ?? JOIN_TIMEOUT_MS);
    this.log = new Log(options.resume, checkDuration("playoutMs", options.playoutMs ?? 0), options.manualReady);
    this.rosterCopy = options.manualReady ? new RosterCopy() : undefined;
    this.joining = new Joining(this.ticket, this.log, options.random, options.direct);
    this.joining.start(now);
    const channels = new Channels(this);
    this.direct = new Direct(this, {
      random: options.random,
      host: () => this.replica.hosting.host,
      takeLatest: (seat, kind, numbered) => channels.latest.takeNumbered(seat, kind, numbered),
      // A player may speak only of its own inputs, and only of those that the relay could take.
      takePreviews: (sender, pairs) => this.previews.takeDirect(pairs, ({ seat, frame, data }) =>
        seat === sender && frame <= this.relayFrame + 2 * INPUT_LEAD_FRAMES_MAX && data.length <= INPUT_MAX),
    });
    this.extensions = [this.replica, this.direct, channels];
    this.messages = new Messages(this, channels, this.direct);
    this.entities = new Entities(this, this.replica, () => this.drawTime());
  }

  get seat(): number {
    return this.ticket.seat;
  }

  /** @internal */
  get welcome(): Welcome | undefined {
    return this.latest?.welcome;
  }

  /** @internal */
  get link(): Link | undefined {
    return this.connection?.link;
  }

  /** @internal */
  get inputs(): SendQueue {
    return this.outbound.inputs;
  }

  /** @internal */
  get reports(): SendQueue {
    return this.outbound.reports;
  }

  /** @internal */
  get relayFrame(): number {
    return this.joined.clock.relayFrame;
  }

  /** With `manualReady`: that of the last `roster` event, or of the next. */
  get roster(): Roster | undefined {
    return this.rosterCopy?.roster;
  }

  /** By seat, the round trips of the direct paths that are in use. */
  get directPaths(): Map<number, number> {
    return this.direct.roundTrips;
  }

  get status(): Status {
    if (this.reason) return "closed";
    if (!this.connection || this.isReconnecting) return this.latest ? "reconnecting" : "joining";
    return this.log.frames.progress < 1 ? "catchingUp" : "live";
  }

  get stats(): Stats {
    const { link, clock, uplink, welcome } = this.joined;
    const { nextFrame, progress, playoutMs } = this.log.frames;
    const inputFrame = clock.frameDueFrom(this.now + uplink.leadMs);
    const usualDelay = Math.ceil((uplink.leadMs + playoutMs) / clock.periodMs) + 1;
    const { rttMs, jitterMs, lossUp, lossDown } = link;
    return {
      ...this.counts, rttMs, jitterMs, lossUp, lossDown, nextFrame, progress, inputFrame,
      relayFrame: clock.relayFrame,
      // It counts from the newest frame that the game was given, which a stall makes older.
      inputDelay: progress < 1 ? usualDelay : Math.max(usualDelay, inputFrame + 1 - nextFrame),
      inputsQueued: this.inputs.count,
      epoch: welcome.epoch,
    };
  }

  /** Anything that is not an authentic datagram for this client is ignored. */
  receive(bytes: Uint8Array, now: number): void {
    this.advance(now);
    if (this.reason || bytes.length > DATAGRAM_MAX) return;
    this.counts.datagramsReceived++;
    this.counts.bytesReceived += bytes.length;
    const datagram = new Uint8Array(bytes);
    try {
      if (datagram[0] === TYPE.direct) this.direct.receive(datagram);
      else if (datagram[0] < TYPE.frames || datagram[0] > TYPE.probe) this.takeAnswer(datagram);
      else this.connection?.receive(datagram, this.now, this.now > this.stalledAt + DRAIN_MS);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
    }
    this.connection?.trackProgress();
  }

  /** Runs the timers, and gives the next datagram. Call it until there is none. */
  transmit(now: number): Outgoing | undefined {
    this.advance(now);
    if (!this.reason && (this.now >= this.expiresAt || this.link?.isExhausted)) this.expire();
    if (this.reason) return undefined;
    this.watchSilence();
    if (this.isLeaving && (this.isFlushed || this.now >= this.flushUntil)) {
      if (!this.outbound.saidLeave) this.flush();
      this.outbound.addLeave();
    }
    const outgoing = this.direct.transmit() ?? this.connection?.transmit(this.now) ?? this.joining.transmit(this.now);
    if (outgoing) {
      this.counts.datagramsSent++;
      this.counts.bytesSent += outgoing.datagram.length;
    }
    return outgoing;
  }

  /** When to transmit, and look for events, if nothing arrives before. */
  deadline(withFrames = true): number {
    if (this.reason) return Infinity;
    const frameAt = withFrames && !this.log.isGameLoading && !this.hasSession ? this.log.frames.deadline : Infinity;
    const sendAt = Math.min(this.joining.deadline, this.connection?.uplink.deadline ?? Infinity, this.direct.dueAt);
    const tickAt = withFrames ? this.replica.tickDueAt : Infinity;
    return Math.min(this.expiresAt, this.suspectAt, this.tellReconnectingAt, sendAt, frameAt, tickAt);
  }

  /** Without `withFrames`, frames, snapshots, forks and progress stay queued. */
  nextEvent(withFrames = true): RoomEvent | undefined {
    if (this.hasToldClosed) return undefined;
    let event = this.pendingEvents.shift() ?? this.nextRoster();
    if (withFrames && !this.hasSession) event ??= this.nextOfLog() ?? this.nextPreviewEvent();
    if (this.hasSession && this.connection) event ??= this.log.frames.nextProgress();
    for (const extension of this.extensions) event ??= extension.nextEvent();
    const awaitsSession = this.hasSession && !this.log.isGameLoading && this.log.frames.deadline < Infinity;
    if (event || !this.reason || awaitsSession) return event;
    if (this.log.isGameLoading) this.log.frames.drop();
    this.hasToldClosed = true;
    return { type: "closed", reason: this.reason };
  }

  /** @internal For a session. Gives no frame from `endFrame` on. */
  takeFromLog(endFrame = Infinity): LogEvent | undefined {
    if (this.log.isGameLoading) return undefined;
    this.connection?.assemble(this.now);
    const event = this.log.frames.next(this.reason ? Infinity : this.now, endFrame);
    this.connection?.trackProgress();
    return event;
  }

  /** @internal For a session. */
  takePreview(firstFrame: number): Preview | undefined {
    return this.previews.next(firstFrame);
  }

  /** Read it at a steady pace, as once a drawn frame: its `inputFrame` allows for the gaps between. */
  readClock(): Clock {
    return this.frameClock.read(this.welcome?.stateRoom ? undefined : this.link, this.now);
  }

  /** The game has loaded. */
  ready(): void {
    if (!this.log.isGameLoading) return;
    this.log.isGameLoading = false;
    this.connection?.trackProgress();
    this.flush();
  }

  /** @internal */
  checkMaySend(): void {
    if (this.joined.welcome.role === "spectator") throw new TickrelayError("not_allowed", "a spectator cannot send");
    if (this.isOver) throw new TickrelayError("not_joined", "the room is closed, or is being left");
  }

  sendInput(input: Data, frame?: number): boolean {
    if (this.isOver) return false;
    this.checkMaySend();
    const { welcome, clock } = this.joined;
    if (welcome.stateRoom) throw new TickrelayError("not_allowed", "a state room takes no inputs");
    if (frame !== undefined && checkFrame(frame) > clock.relayFrame + INPUT_LEAD_FRAMES_MAX) {
      throw new TickrelayError("too_far_ahead", `frame ${frame} is over ${INPUT_LEAD_FRAMES_MAX} frames ahead`);
    }
    // Where late inputs are dropped, one that names no frame could never be late.
    const target = frame ?? (welcome.dropsLate ? this.stats.inputFrame : undefined);
    const [data, sequence] = [copyOf(input), this.inputs.next];
    const isQueued = this.outbound.addInput(data, target);
    if (isQueued && welcome.direct && welcome.previews) {
      this.direct.sendPreview(target ?? this.stats.inputFrame, sequence, data);
    }
    if (this.hasSession) this.connection?.uplink.flushAsTick();
    if (welcome.waits || welcome.previews || this.hasSession) this.flush();
    return isQueued;
  }

  flush(): void {
    this.connection?.uplink.flush();
    this.wake();
  }

  reportHash(frame: number, hash: bigint | number): void {
    if (typeof hash !== "bigint" && !Number.isInteger(hash)) {
      throw new TickrelayError("invalid", `a hash is a bigint or an integer, not ${String(hash)}`);
    }
    if (this.wantsHash(frame)) this.outbound.addHash(frame, BigInt(hash));
  }

  /** @internal */
  wantsHash(frame: number): boolean {
    return this.mayReportOn(frame) && frame % this.joined.welcome.hashInterval === 0;
  }

  offerSnapshot(frame: number, state: Data): void {
    if (this.mayReportOn(frame)) this.outbound.addSnapshot(frame, copyOf(state), this.joined.welcome.snapshotLimit);
  }

  sendLog(frame: number, log: Data): void {
    if (this.mayReport) this.outbound.addDesyncLog(checkFrame(frame), copyOf(log));
    this.wake();
  }

  reportResult(result: Data): void {
    if (this.mayReport) this.outbound.addResult(copyOf(result));
    this.flush();
  }

  reload(): void {
    if (this.isOver) return;
    this.log.startOver();
    this.joining.cancelAttempts();
    this.rejoin();
    this.wake();
  }

  leave(): void {
    this.isLeaving = true;
    this.flushUntil = Math.min(this.flushUntil, this.now + FLUSH_TIMEOUT_MS);
    if (!this.connection) this.expiresAt = Math.min(this.expiresAt, this.now + CLOSING_TIMEOUT_MS);
    this.wake();
  }

  /** Says nothing to the relay, so the seat can be resumed. */
  disconnect(): void {
    this.disconnectFor("none");
  }

  disconnectFor(reason: Reason): void {
    this.log.frames.drop();
    this.close(reason);
    this.wake();
  }

  private get silenceLimitMs(): number {
    return REJOIN_AFTER.ms + REJOIN_AFTER.ticks * this.joined.clock.periodMs;
  }

  private get joined(): Connection {
    if (!this.latest) throw new TickrelayError("not_joined", "the room has not been joined yet");
    return this.latest;
  }

  /** @internal */
  get isOver(): boolean {
    return this.isLeaving || this.reason !== undefined;
  }

  private get isFlushed(): boolean {
    return this.inputs.count === 0 && this.extensions.every((extension) => extension.isFlushed());
  }

  /** Reports are dropped rather than refused, so that a spectator can run the players' code. */
  private get mayReport(): boolean {
    return this.joined.welcome.role !== "spectator" && !this.isOver;
  }

  /** @internal */
  mayReportOn(frame: number): boolean {
    const { clock, welcome } = this.joined;
    return checkFrame(frame) >= clock.relayFrame - REPORT_AGE_S * welcome.tickHz && this.mayReport;
  }

  private nextOfLog(): RoomEvent | undefined {
    if (this.log.isGameLoading) return undefined;
    this.connection?.assemble(this.now);
    return (this.connection && this.log.frames.nextProgress()) ?? this.takeFromLog();
  }

  private nextPreviewEvent(): RoomEvent | undefined {
    const preview = this.previews.next(this.log.position?.frame ?? 0);
    return preview && { type: "preview", ...preview };
  }

  private nextRoster(): RoomEvent | undefined {
    const roster = this.rosterCopy?.next();
    return roster && { type: "roster", ...roster };
  }

  /** Gives the time. That in which the program did not run says nothing about the relay. */
  advance(now: number): void {
    const gapMs = now - this.now;
    this.now = Math.max(this.now, now);
    if (gapMs <= LONGEST_QUIET_MS + DRAIN_MS) return;
    this.stalledAt = now;
    if (!this.connection) {
      this.expiresAt += Math.max(0, gapMs - THROTTLED_MS);
    } else if (gapMs > this.silenceLimitMs) {
      // The relay may have forgotten the connection, and datagrams that have waited are no sign of life.
      this.expiresAt = this.staleAt = Math.min(this.staleAt, now + DRAIN_MS);
    }
  }

  private takeAnswer(datagram: Uint8Array): void {
    const outcome = this.joining.receive(datagram, this.now);
    if (outcome?.type === "admitted") this.connect(outcome.admission);
    else if (outcome?.type === "moved") this.rejoin();
    else if (outcome) this.giveUp(outcome.reason);
  }

  private connect(admission: Admission): void {
    const { welcome } = admission;
    const { ticket, log, outbound, extensions, frameClock, previews, rosterCopy } = this;
    const isFirst = !this.latest;
    if (this.connection) this.tellReconnecting();
    if (this.latest) this.counts.reconnects++;
    log.connect(welcome);
    frameClock.connect(welcome.tickHz, welcome.nextFrame);
    previews.connect();
    outbound.connect(welcome, this.welcome);
    this.connection = this.latest = new Connection({
      ticket, log, outbound, extensions, frameClock, previews, rosterCopy,
      heard: () => this.heard(),
      stalled: (ms) => {
        this.counts.stalls++;
        this.counts.stalledMs += ms;
      },
      tell: (event) => this.tell(event),
      nameStandby: (standby) => this.joining.nameStandby(standby),
      move: (epoch, node) => {
        this.joining.follow(epoch, node, this.now);
        this.rejoin();
      },
      close: (reason) => {
        if (reason === "history_gone") this.rejoin(); // There may be a snapshot.
        else this.close(reason);
      },
    }, admission, this.latest);
    for (const extension of extensions) extension.connect(welcome);
    this.staleAt = Infinity;
    this.heard();
    if (isFirst) this.tell({ type: "joined", epoch: welcome.epoch });
  }

  private heard(): void {
    const { periodMs, isTicking } = this.joined.clock;
    const suspectMs = (isTicking ? SUSPECT_AFTER.ms : SUSPECT_AFTER.msIfIdle) + SUSPECT_AFTER.ticks * periodMs;
    this.suspectAt = this.now + suspectMs;
    this.tellReconnectingAt = Infinity;
    this.joining.cancelAttempts(this.suspectAt);
    this.expiresAt = Math.min(this.now + this.silenceLimitMs, this.staleAt);
    if (this.isReconnecting) this.tell({ type: "joined", epoch: this.joined.welcome.epoch });
    this.isReconnecting = false;
  }

  /** In two steps, since after a busy moment a timer can run before the datagrams that have waited. */
  private watchSilence(): void {
    if (this.now >= this.suspectAt) {
      this.suspectAt = Infinity;
      this.tellReconnectingAt = this.now + DRAIN_MS;
    } else if (this.now >= this.tellReconnectingAt) {
      this.tellReconnectingAt = Infinity;
      // After the last frame, silence most likely means that the room's CLOSE was lost.
      if (this.connection && this.log.endReason) this.rejoin();
      else this.tellReconnecting();
    }
  }

  private tellReconnecting(): void {
    if (this.isReconnecting || this.log.endReason) return;
    this.isReconnecting = true;
    this.tell({ type: "reconnecting" });
  }

  private expire(): void {
    if (this.connection && !this.outbound.saidLeave) this.rejoin();
    else this.giveUp(this.joining.failure);
  }

  private rejoin(): void {
    if (this.connection) {
      const isClosing = this.isLeaving || this.log.endReason !== undefined;
      this.expiresAt = this.now + (isClosing ? CLOSING_TIMEOUT_MS : this.connection.welcome.patienceMs);
      this.connection = undefined;
      this.tellReconnecting();
    }
    this.joining.start(this.now);
  }

  private giveUp(reason: Reason): void {
    this.close(this.log.endReason ?? (this.isLeaving ? "quit" : reason));
  }

  private close(reason: Reason): void {
    this.reason ??= reason;
    this.connection = undefined;
  }

  private tell(event: RoomEvent): void {
    if (this.pendingEvents.push(event) > PENDING_EVENTS_MAX) this.pendingEvents.shift();
  }
}
