/** A joined room, as a game uses it. */

import type { Data } from "./base/arguments.js";
import type { Client } from "./core/client.js";
import type { Stats, Status } from "./core/stats.js";
import type { Driver } from "./os/driver.js";
import type { Carrier } from "./os/transport.js";
import { TickrelayError } from "./wire/errors.js";
import type { RoomEvent, RoomEvents, Roster } from "./base/events.js";
import type { Clock } from "./base/frame-clock.js";
import { DeferredMessages } from "./messages/deferred.js";
import type { Messages } from "./messages/messages.js";
import type { Entities } from "./state/entities.js";
import type { Welcome } from "./wire/handshake.js";
import type { Reason, Role } from "./wire/names.js";

type Listener<Type extends keyof RoomEvents> = (event: RoomEvents[Type]) => void;

/** A game that has not updated its session for this long is not drawing, as in a hidden tab. */
const UNDRAWN_AFTER_MS = 100;

export class Room {
  readonly name: string;
  readonly player: string;
  readonly seat: number;
  readonly role: Role;
  readonly tickHz: number;
  readonly mode: "lockstep" | "state";
  readonly messages: Messages;
  /** Of a state room. */
  readonly entities: Entities;
  /** Resolves after the last event. It never rejects. */
  readonly closed: Promise<Reason>;
  private readonly client: Client;
  private readonly listeners = new Map<keyof RoomEvents, Set<(event: never) => void>>();
  /** Undefined after `closed`, which is the last event. */
  private deferred: DeferredMessages | undefined = new DeferredMessages();
  private session: { update: () => void; updatedAt: number } | undefined;
  private resolveClosed: ((reason: Reason) => void) | undefined;

  /** Rooms come from `join()`. */
  constructor(private readonly driver: Driver, welcome: Welcome) {
    this.client = driver.client;
    ({ room: this.name, player: this.player, seat: this.seat } = this.client.ticket);
    ({ role: this.role, tickHz: this.tickHz } = welcome);
    ({ messages: this.messages, entities: this.entities } = this.client);
    this.mode = welcome.stateRoom ? "state" : "lockstep";
    this.closed = new Promise((resolve) => this.resolveClosed = resolve);
    this.client.wantsTicks = () => this.hasListener("tick");
    driver.sink = {
      wants: () => this.wants(),
      nextDeferred: () => this.deferred?.next((type) => this.hasListener(type), this.client.now),
      deliver: (event) => this.deliver(event),
      serveSession: () => this.serveSession(),
    };
    driver.wake();
  }

  get status(): Status {
    return this.client.status;
  }

  get stats(): Stats {
    return this.present.stats;
  }

  /** What carries the datagrams now. Undefined for a transport of your own that does not say. */
  get carrier(): Carrier | undefined {
    return this.driver.transport.carrier;
  }

  /** By seat, the round trips of the direct paths that are in use. */
  get directPaths(): Map<number, number> {
    return this.present.directPaths;
  }

  /** For people: why the relay is not heard, while `reconnecting` and after `unreachable`. */
  get problem(): string | undefined {
    return this.status === "reconnecting" || this.client.reason === "unreachable"
      ? this.driver.transport.problem
      : undefined;
  }

  /** With `manualReady`: who is there and who is ready, as last heard. */
  get roster(): Roster | undefined {
    return this.client.roster;
  }

  /** With `manualReady`: the game has loaded. */
  ready(): void {
    this.present.ready();
  }

  /** Read it at a steady pace, as once a drawn frame: its `inputFrame` allows for the gaps between. */
  readClock(): Clock {
    return this.present.readClock();
  }

  /** For `new Session()`. */
  attachSession(update: () => void): { client: Client; now: () => number } {
    const session = { update, updatedAt: -Infinity };
    this.session ??= session;
    this.driver.wake();
    return { client: this.client, now: () => session.updatedAt = this.driver.now() };
  }

  /**
   * Gives a function that removes the listener. Events wait for the room's first listener. Lockstep frames,
   * reliable messages and `messagesLost` wait for one of their own, so none is missed while the game loads.
   */
  on<Type extends keyof RoomEvents>(type: Type, listener: Listener<Type>): () => void {
    const listeners = this.listeners.get(type) ?? new Set();
    this.listeners.set(type, listeners.add(listener));
    this.driver.wake();
    return () => listeners.delete(listener);
  }

  /**
   * Queues up to 1,024 bytes for the first frame that they can make, or for `frame` and no earlier one. They
   * appear once, in order. False if they were not taken: the queue is full, or the room is closed.
   */
  sendInput(input: Data, options: { frame?: number } = {}): boolean {
    return this.present.sendInput(input, options.frame);
  }

  /** Inputs normally leave once a tick, just in time for the seal. This sends them now. */
  flush(): void {
    this.client.flush();
  }

  /** A hash of the game's state after `frame`. Call it for every frame: those not wanted cost nothing. */
  reportHash(frame: number, hash: bigint | number): void {
    this.client.reportHash(frame, hash);
  }

  /** The state after a frame that has `snapshotWanted`. Clients that agree must give identical bytes. */
  offerSnapshot(frame: number, state: Data): void {
    this.client.offerSnapshot(frame, state);
  }

  /** Up to 256 KB that explain the desync at `frame`. They are stored beside the replay. */
  sendLog(frame: number, log: Data): void {
    this.client.sendLog(frame, log);
  }

  /** The outcome as this client sees it, in up to 256 bytes, at most a second after the `end` entry. */
  reportResult(result: Data): void {
    this.client.reportResult(result);
  }

  /** Drops undelivered frames, and starts again from the newest snapshot, or from frame 0. */
  reload(): void {
    this.present.reload();
  }

  /** Gives the seat up for good, once all that is queued has arrived. */
  leave(): Promise<Reason> {
    this.present.leave();
    return this.closed;
  }

  /** Closes at once and says nothing to the relay, so the same ticket can join again. */
  disconnect(): void {
    this.client.disconnect();
  }

  /** The same, for one who has learnt elsewhere that the seat is gone. */
  disconnectFor(reason: Reason): void {
    this.client.disconnectFor(reason);
  }

  /** The client, having been told the time. */
  private get present(): Client {
    this.client.advance(this.driver.now());
    return this.client;
  }

  private hasListener(type: keyof RoomEvents): boolean {
    return (this.listeners.get(type)?.size ?? 0) > 0;
  }

  /** Keeps a session going that the game does not update. Gives when to look again. */
  private serveSession(): number {
    const { session, client } = this;
    const hasFrames = () => client.hasSession && !client.log.isGameLoading && client.log.frames.deadline < Infinity;
    if (!session || !hasFrames()) return Infinity;
    const { updatedAt } = session;
    if (this.driver.now() < updatedAt + UNDRAWN_AFTER_MS) return updatedAt + UNDRAWN_AFTER_MS;
    session.update();
    session.updatedAt = updatedAt;
    return hasFrames() ? this.driver.now() + 1 : Infinity;
  }

  private wants(): "nothing" | "allButFrames" | "all" {
    if (this.listeners.size === 0 && this.status !== "closed") return "nothing";
    return this.hasListener("frame") || this.mode === "state" ? "all" : "allButFrames";
  }

  private deliver(event: RoomEvent): void {
    const replacesState = this.mode === "lockstep" && (event.type === "snapshot" || event.type === "forked");
    if (replacesState && !this.hasListener(event.type)) {
      this.disconnect();
      throw new TickrelayError("no_listener", `the game's state must be replaced: add room.on("${event.type}", ...)`);
    }
    if ((event.type === "message" || event.type === "messagesLost") && !this.hasListener(event.type)) {
      this.deferred?.add(event, this.client.now);
    } else if (event.type === "closed") {
      this.deferred = undefined;
      this.resolveClosed?.(event.reason);
    }
    for (const listener of Array.from(this.listeners.get(event.type) ?? [])) listener(event as never);
  }
}
