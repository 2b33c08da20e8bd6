/** Following the relay's STATE parts through changes of view, host and relay. */

import type { Arrival, Extension, Session } from "../base/session.js";
import type { Reader, Writer } from "../wire/bytes.js";
import type { Welcome } from "../wire/handshake.js";
import { Edits } from "./edits.js";
import type { StateEvent } from "../base/events.js";
import { Feed, PART_SCHEMA, PART_STATE, readStateHead, type StateHead } from "./stream.js";
import { Hosting } from "./hosting.js";
import { Scene } from "./entity-table.js";
import { PARTY, Schema } from "./schema.js";

const HOST_HEARTBEAT_MS = 100;
const ANSWER_GAP_MS = 4;
const REPUBLISH_MS = 10_000;

export class Replica implements Extension {
  /** Undefined until the schema has come. */
  scene: Scene | undefined;
  feed = new Feed();
  readonly hosting: Hosting;
  private era: number | undefined;
  private orphansUntil: number | undefined;
  private retainedUntil: number | undefined;
  private readonly untold = new Set<"schema" | "emptied" | "synced">();
  private answerOwed = false;
  private answeredAt = -Infinity;

  constructor(private readonly session: Session) {
    this.hosting = new Hosting(session);
  }

  connect(welcome: Welcome): void {
    if (!welcome.stateRoom) return;
    const crashed = this.era !== welcome.era;
    this.era = welcome.era;
    this.feed = new Feed();
    // Before the first WELCOME, the game could not know that this room takes no inputs.
    if (crashed) this.session.inputs.clear(welcome.nextInput);
    if (crashed && this.scene) this.startOver(this.scene, welcome);
    this.hosting.connect();
  }

  takePart(kind: number, body: Reader, { nextInput }: Arrival): void {
    if (kind === PART_SCHEMA) this.takeSchema(body);
    else if (kind === PART_STATE && this.scene) this.takeState(this.scene, readStateHead(body), body, nextInput);
  }

  deadline(): number {
    return this.answerOwed || this.hosting.isNamed
      ? this.answeredAt + (this.answerOwed ? ANSWER_GAP_MS : HOST_HEARTBEAT_MS)
      : Infinity;
  }

  beforeInputs(): void {
    this.scene?.edits.queueAll();
  }

  write(parts: Writer): void {
    if (!this.scene) return;
    this.answeredAt = this.session.now;
    this.answerOwed = !this.feed.writeHeld(parts);
  }

  isFlushed(): boolean {
    return !this.scene?.edits.hasUnsent;
  }

  nextEvent(): StateEvent | undefined {
    return this.tell("schema") ?? this.tell("emptied") ?? this.scene?.news.next() ?? this.tell("synced")
      ?? this.hosting.nextEvent();
  }

  private tell(type: "schema" | "emptied" | "synced"): StateEvent | undefined {
    return this.untold.delete(type) ? { type } : undefined;
  }

  private get isAuthority(): boolean {
    return this.session.welcome?.role === "authority";
  }

  /** What this seat is to the entities that it owns. An authority may write everything. */
  private get parties(): number {
    if (this.isAuthority) return ~0;
    return PARTY.everyone | PARTY.owner | (this.hosting.isHost ? PARTY.host : 0);
  }

  private startOver(scene: Scene, { role, patienceMs }: Welcome): void {
    this.hosting.reset();
    this.untold.add("emptied");
    this.orphansUntil = this.session.now + REPUBLISH_MS;
    // An owner can come back for as long as its seat is kept.
    this.retainedUntil = this.orphansUntil + patienceMs;
    scene.retained.begin(scene.copies.values(), scene.schema, role);
    scene.startOver(this.session.seat, this.parties);
  }

  private takeSchema(body: Reader): void {
    if (!this.scene) {
      const schema = Schema.read(body);
      this.scene = new Scene(schema, new Edits(schema, this.session.inputs, this.hosting));
      this.untold.add("schema");
    }
    this.answerOwed = true;
  }

  private takeState(scene: Scene, head: StateHead, updates: Reader, nextInput: number): void {
    const { feed, session } = this;
    if (feed.isOutdated(head)) return;
    scene.edits.noteTaken(nextInput);
    if (head.view !== feed.view) {
      scene.beginView();
      this.untold.delete("synced");
    }
    feed.follow(head, session);
    this.hosting.name(head.host, head.term);
    scene.takeUpdates(updates, { now: session.now, drawAt: feed.clock.drawAt });
    feed.noteTaken(head.serial);
    if (head.synced) this.takeSync(scene);
    else this.answerOwed = true;
    this.reviewRetained(scene);
  }

  private reviewRetained(scene: Scene): void {
    if (this.retainedUntil === undefined) return;
    const mayWrite = this.isAuthority || this.hosting.isHost;
    if (mayWrite) scene.writeRetained();
    const mayYetWrite = mayWrite || this.orphansUntil !== undefined;
    if (!this.feed.synced || (mayYetWrite && this.session.now < this.retainedUntil)) return;
    this.retainedUntil = undefined;
    scene.discardRetained();
  }

  private takeSync(scene: Scene): void {
    if (!this.feed.synced) {
      this.feed.synced = true;
      scene.completeView();
      this.untold.add("synced");
    }
    this.hosting.noteSynced();
    if (this.orphansUntil === undefined) return;
    if (this.hosting.host === undefined && this.session.now < this.orphansUntil) return;
    this.orphansUntil = undefined;
    if (this.hosting.isHost || (this.isAuthority && this.hosting.host === undefined)) scene.adoptOrphans(this.parties);
    else scene.dropOrphans();
  }
}
