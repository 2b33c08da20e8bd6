/** Turning the game's changes into input items, and knowing which of them the relay has yet to take. */

import type { SendQueue } from "../base/send-queue.js";
import { Writer } from "../wire/bytes.js";
import { type LocalEntity, UNSENT } from "./local-entity.js";
import type { Hosting } from "./hosting.js";
import type { Property } from "./property.js";
import type { EncodedValues, Schema } from "./schema.js";

const EDIT = { spawn: 2, write: 3, give: 4, remove: 5, term: 6, take: 7 } as const;
const JUMP = 1;
/** Beyond this, values wait in their entities, where newer ones replace them. */
const QUEUED_BYTES_ENOUGH = 8 * 1024;

export class Edits {
  private readonly unsent = new Set<LocalEntity>();
  /** The number of each pending REMOVE, by id. */
  private readonly removals = new Map<number, number>();
  /** The numbers of the edits with commands that were added as host. */
  private commands: number[] = [];
  private queued = 0;
  private taken = 0;

  constructor(
    private readonly schema: Schema,
    private readonly inputs: SendQueue,
    private readonly hosting: Hosting,
  ) {}

  get hasUnsent(): boolean {
    return this.unsent.size > 0;
  }

  /** Sets what is pending for the STATE in a datagram with this `next_input`. */
  noteTaken(nextInput: number): void {
    this.taken = Math.max(0, this.queued - ((this.inputs.next - nextInput) & 0xffff));
    for (const [id, edit] of this.removals) if (!this.isPending(edit)) this.removals.delete(id);
  }

  isPending(edit = 0): boolean {
    return edit > this.taken;
  }

  noteCommand(): void {
    if (this.hosting.isHost) this.commands.push(this.queued);
  }

  /** A host's commands that the relay has not answered for, and one that it may have applied since. */
  countUnconfirmed(): number {
    this.commands = this.commands.filter((edit) => this.isPending(edit));
    return this.commands.length + Number(this.commands.length > 0);
  }

  isRemoving(id: number): boolean {
    return this.removals.has(id);
  }

  spawn(entity: LocalEntity): void {
    entity.spawnedBy = UNSENT;
    this.unsent.add(entity);
  }

  write(entity: LocalEntity, property: Property): void {
    entity.writtenBy.set(property, UNSENT);
    this.unsent.add(entity);
  }

  /** False if the queue is full. */
  give(entity: LocalEntity, owner: number): boolean {
    return this.queueChanges(entity) && this.push(EDIT.give, new Writer().u32(entity.id).u16(owner));
  }

  /** False if the queue is full. */
  take(entity: LocalEntity): boolean {
    return this.queueChanges(entity) && this.push(EDIT.take, new Writer().u32(entity.id).u16(entity.ownerSeat));
  }

  /** Marks the entity's changes that have not left. */
  jump(entity: LocalEntity): void {
    entity.jumpUnsent = this.unsent.has(entity);
  }

  /** False if the queue is full. */
  remove(entity: LocalEntity): boolean {
    const queued = this.queueChanges(entity) && this.push(EDIT.remove, new Writer().u32(entity.id));
    if (queued) this.removals.set(entity.id, this.queued);
    return queued;
  }

  /** Keeps a host's own changes apart from those that are refused if it has been deposed. */
  separate(entity: LocalEntity): void {
    if (this.hosting.isHost && this.inputs.size < QUEUED_BYTES_ENOUGH) this.queueChanges(entity);
  }

  /** Forgets the entity's changes that have not left. */
  drop(entity: LocalEntity): void {
    entity.writtenBy.clear();
    entity.jumpUnsent = false;
    this.unsent.delete(entity);
  }

  /** Before each UPLINK. */
  queueAll(): void {
    if (!this.queueTerm()) return;
    for (const entity of this.unsent)
      if (this.inputs.size >= QUEUED_BYTES_ENOUGH || !this.queueChanges(entity)) return;
  }

  private queueTerm(): boolean {
    const term = this.hosting.termOwed;
    if (term !== undefined && !this.push(EDIT.term, new Writer().u16(term))) return false;
    this.hosting.termOwed = undefined;
    return true;
  }

  private queueChanges(entity: LocalEntity): boolean {
    if (!this.queueTerm()) return false;
    const spawns = entity.spawnedBy === UNSENT;
    const values: EncodedValues = this.schema.properties
      .filter((property) => entity.writtenBy.get(property) === UNSENT)
      .map((property) => [property, entity.bytesOf(property)]);
    const body = new Writer().u32(entity.id);
    if (spawns) body.u16(entity.ownerSeat).u8(entity.flags);
    this.schema.writeValues(body, values);
    if (!spawns && entity.jumpUnsent) body.u8(JUMP);
    if ((spawns || values.length) && !this.push(spawns ? EDIT.spawn : EDIT.write, body)) return false;

    if (spawns) entity.spawnedBy = this.queued;
    for (const [property] of values) entity.writtenBy.set(property, this.queued);
    entity.jumpUnsent = false;
    this.unsent.delete(entity);
    return true;
  }

  private push(kind: number, body: Writer): boolean {
    const pushed = this.inputs.push(kind, body.finish()) !== undefined;
    if (pushed) this.queued++;
    return pushed;
  }
}
