/** Following the relay's STATE parts through changes of view, host and relay. */

import type { Arrival, Extension, ExtensionHost } from "../base/extension.js";
import type { Reader, Writer } from "../wire/bytes.js";
import { PART } from "../wire/datagram.js";
import type { Welcome } from "../wire/handshake.js";
import { Edits } from "./edits.js";
import type { StateEvent } from "../base/events.js";
import { StateStream, readStateHead, type StateHead } from "./stream.js";
import { Hosting } from "./hosting.js";
import { EntityTable } from "./entity-table.js";
import { PARTY } from "./property.js";
import { Schema } from "./schema.js";
import { Ticks } from "./ticks.js";

const HOST_HEARTBEAT_MS = 100;
const ANSWER_GAP_MS = 4;
const REPUBLISH_MS = 10_000;
/** A game that takes no events for so long does not simulate. */
const IDLE_GAME_MS = 750;

export class Replica implements Extension {
  /** Undefined until the schema has come. */
  table: EntityTable | undefined;
  stream = new StateStream();
  readonly hosting: Hosting;
  private readonly ticks = new Ticks();
  /** The first STATE since the game last took its events. */
  private unreadSince = Infinity;
  private era: number | undefined;
  private orphansUntil: number | undefined;
  private retainedUntil: number | undefined;
  private readonly untold = new Set<"schema" | "emptied" | "synced">();
  private answerOwed = false;
  private answeredAt = -Infinity;

  constructor(private readonly client: ExtensionHost) {
    this.hosting = new Hosting(client);
  }

  connect(welcome: Welcome): void {
    if (!welcome.stateRoom) return;
    const crashed = this.era !== welcome.era;
    this.era = welcome.era;
    this.stream = new StateStream();
    // Before the first WELCOME, the game could not know that this room takes no inputs.
    if (crashed) this.client.inputs.clear(welcome.nextInput);
    if (crashed && this.table) this.startOver(this.table, welcome);
    this.hosting.connect();
  }

  takePart(kind: number, body: Reader, { nextInput }: Arrival): void {
    if (kind === PART.schema) this.takeSchema(body);
    else if (kind === PART.state && this.table) this.takeState(this.table, readStateHead(body), body, nextInput);
  }

  deadline(): number {
    return this.answerOwed || this.hosting.isNamed
      ? this.answeredAt + (this.answerOwed ? ANSWER_GAP_MS : HOST_HEARTBEAT_MS)
      : Infinity;
  }

  beforeInputs(): void {
    this.table?.edits.queueAll();
  }

  write(parts: Writer): void {
    if (!this.table) return;
    this.answeredAt = this.client.now;
    this.answerOwed = !this.stream.writeHeld(parts, this.declinesHost);
  }

  isFlushed(): boolean {
    return !this.table?.edits.hasUnsent;
  }

  nextEvent(): StateEvent | undefined {
    this.unreadSince = Infinity;
    return this.tell("schema") ?? this.tell("emptied") ?? this.table?.events.next() ?? this.tell("synced")
      ?? this.hosting.nextEvent()
      ?? (this.tickDueAt <= this.client.now ? { type: "tick", tick: this.ticks.give() } : undefined);
  }

  get tickDueAt(): number {
    return this.client.wantsTicks() && !this.client.isOver ? this.ticks.dueAt : Infinity;
  }

  resign(): void {
    this.hosting.hasResigned = this.answerOwed = true;
    this.client.wake();
  }

  /** A hidden page's own timers are too slow to simulate by. */
  private get declinesHost(): boolean {
    const { client } = this;
    return this.hosting.hasResigned || client.now - this.unreadSince > IDLE_GAME_MS + this.periodMs
      || (client.isHidden() && !client.wantsTicks());
  }

  private get periodMs(): number {
    return 1000 / (this.client.welcome?.tickHz ?? 1);
  }

  private tell(type: "schema" | "emptied" | "synced"): StateEvent | undefined {
    return this.untold.delete(type) ? { type } : undefined;
  }

  private get isAuthority(): boolean {
    return this.client.welcome?.role === "authority";
  }

  /** What this seat is to the entities that it owns. An authority may write everything. */
  private get parties(): number {
    if (this.isAuthority) return ~0;
    return PARTY.everyone | PARTY.owner | (this.hosting.isHost ? PARTY.host : 0);
  }

  private startOver(table: EntityTable, { role, patienceMs }: Welcome): void {
    this.hosting.name(undefined, 0);
    this.untold.add("emptied");
    this.orphansUntil = this.client.now + REPUBLISH_MS;
    // An owner can come back for as long as its seat is kept.
    this.retainedUntil = this.orphansUntil + patienceMs;
    table.retained.begin(table.entities.values(), table.schema, role);
    table.startOver(this.client.seat, this.parties);
  }

  private takeSchema(body: Reader): void {
    if (!this.table) {
      const schema = new Schema(body);
      this.table = new EntityTable(schema, new Edits(schema, this.client.inputs, this.hosting));
      this.untold.add("schema");
    }
    this.answerOwed = true;
  }

  private takeState(table: EntityTable, head: StateHead, updates: Reader, nextInput: number): void {
    const { stream, client } = this;
    if (head.tick < stream.tick) return;
    table.edits.noteTaken(nextInput);
    if (head.view !== stream.view) {
      table.beginView();
      this.untold.delete("synced");
    }
    if (head.tick !== stream.tick || stream.view === undefined) {
      const jitterMs = client.link?.jitterMs ?? 0;
      this.ticks.observe(head.tick, stream.view === undefined, this.periodMs, jitterMs, client.now);
    }
    this.ticks.notePause(head.paused);
    this.unreadSince = Math.min(this.unreadSince, client.now);
    stream.follow(head);
    this.hosting.name(head.host, head.term);
    table.takeUpdates(updates, { now: client.now, drawAt: this.ticks.drawAt });
    stream.noteTaken(head.serial);
    if (head.synced) this.takeSync(table);
    else this.answerOwed = true;
    this.reviewRetained(table);
  }

  private reviewRetained(table: EntityTable): void {
    if (this.retainedUntil === undefined) return;
    const mayWrite = this.isAuthority || this.hosting.isHost;
    if (mayWrite) table.writeRetained();
    const mayYetWrite = mayWrite || this.orphansUntil !== undefined;
    if (!this.stream.synced || (mayYetWrite && this.client.now < this.retainedUntil)) return;
    this.retainedUntil = undefined;
    table.discardRetained();
  }

  private takeSync(table: EntityTable): void {
    if (!this.stream.synced) {
      this.stream.synced = true;
      table.completeView();
      this.untold.add("synced");
    }
    this.hosting.noteSynced();
    if (this.orphansUntil === undefined) return;
    if (this.hosting.host === undefined && this.client.now < this.orphansUntil) return;
    this.orphansUntil = undefined;
    if (this.hosting.isHost || (this.isAuthority && this.hosting.host === undefined)) table.adoptOrphans(this.parties);
    else table.dropOrphans();
  }
}
