/** The entities in sight, as the game's calls and the relay's updates change them. */

import { Reader } from "../wire/bytes.js";
import { assert } from "../wire/errors.js";
import { KIND_SHIFT, LocalEntity, OWNER_HOST, UNSENT } from "./local-entity.js";
import type { Edits } from "./edits.js";
import { FAULTS } from "../wire/names.js";
import { EntityEvents } from "./entity-events.js";
import { Retained } from "./retained.js";
import type { Property } from "./property.js";
import type { EncodedValues, Schema } from "./schema.js";

const UPDATE = { change: 0, enter: 1, leave: 2, fault: 3 } as const;
/** After an ENTER's values: the owner got its seat after the last crash. The other bits count its jumps. */
const NEW_OWNER = 1;

/** When a STATE arrived, and when its positions are to be drawn. */
export interface Timing {
  now: number;
  drawAt: number;
}

export class EntityTable {
  readonly entities = new Map<number, LocalEntity>();
  readonly events = new EntityEvents();
  readonly retained = new Retained();
  /** The entity of the last FAULT, until the update that corrects it. */
  private correcting: number | undefined;

  constructor(
    readonly schema: Schema,
    readonly edits: Edits,
  ) {}

  spawn(id: number, owner: number, flags: number, values: EncodedValues): LocalEntity {
    assert(!this.entities.has(id));
    const entity = new LocalEntity(this.schema, id, owner, flags);
    this.entities.set(id, entity);
    this.retained.release(id);
    this.events.dropLeave(id);
    this.edits.spawn(entity);
    this.write(entity, values);
    return entity;
  }

  write(entity: LocalEntity, values: EncodedValues): void {
    for (const [property, bytes] of values) {
      if (entity.store(property, bytes) || entity.spawnedBy === UNSENT) this.edits.write(entity, property);
      if (property.isNumeric) entity.interpolation.fix(property);
    }
  }

  /** False if the queue is full. */
  remove(entity: LocalEntity): boolean {
    if (!this.edits.remove(entity)) return false;
    this.entities.delete(entity.id);
    this.retained.release(entity.id);
    this.events.dropPresence(entity.id);
    return true;
  }

  takeUpdates(updates: Reader, timing: Timing): void {
    for (const { kind, body } of updates.parts()) {
      if (kind <= UPDATE.fault) this.takeUpdate(kind, new Reader(body), timing);
    }
  }

  beginView(): void {
    for (const entity of this.entities.values()) entity.stale = !this.edits.isPending(entity.spawnedBy);
  }

  completeView(): void {
    for (const entity of this.entities.values()) if (entity.stale && !entity.orphan) this.lose(entity, false);
  }

  /** After a crash. `parties` is what this seat is to its own entities. */
  startOver(seat: number, parties: number): void {
    for (const entity of this.entities.values()) {
      if (entity.ownerSeat === seat || entity.spawnedBy === UNSENT) {
        this.republish(entity, parties);
      } else {
        entity.orphan = entity.ownerSeat === OWNER_HOST;
        this.edits.drop(entity);
      }
    }
  }

  adoptOrphans(parties: number): void {
    for (const entity of this.entities.values()) if (entity.orphan) this.republish(entity, parties);
  }

  dropOrphans(): void {
    for (const entity of this.entities.values()) if (entity.orphan) this.lose(entity, false);
  }

  /** Writes the retained values of the entities that the relay has. */
  writeRetained(): void {
    for (const id of this.retained.ids) {
      const entity = this.entities.get(id);
      if (!entity || entity.stale || entity.orphan) continue;
      for (const property of this.retained.release(id))
        if (!entity.has(property, property.blank)) this.edits.write(entity, property);
    }
  }

  /** The relay never had those values, so the game is shown what it has. */
  discardRetained(): void {
    for (const id of this.retained.ids) {
      const blanks: EncodedValues = this.retained.release(id).map((property) => [property, property.blank]);
      const entity = this.entities.get(id);
      if (entity) this.apply(entity, blanks, undefined);
    }
  }

  private republish(entity: LocalEntity, parties: number): void {
    entity.stale = entity.orphan = false;
    this.edits.drop(entity);
    this.edits.spawn(entity);
    // Zeros that were never written may be out of range.
    for (const property of this.schema.properties)
      if (property.writers & parties && !entity.has(property, property.blank)) this.edits.write(entity, property);
  }

  private lose(entity: LocalEntity, removed: boolean): void {
    this.entities.delete(entity.id);
    this.edits.drop(entity);
    this.events.left(entity.id, removed);
  }

  private takeUpdate(kind: number, body: Reader, timing: Timing): void {
    const id = body.u32();
    const entity = this.entities.get(id);
    const glide = this.correcting === id ? undefined : timing;
    this.correcting = kind === UPDATE.fault ? id : undefined;
    if (kind === UPDATE.fault) this.takeFault(id, body);
    else if (this.edits.isPending(entity?.spawnedBy) || this.edits.isRemoving(id)) return;
    else if (kind === UPDATE.enter) this.takeEnter(id, body, glide);
    else if (entity && kind === UPDATE.leave) this.takeLeave(entity, body.u8() !== 0);
    else if (entity) this.apply(entity, this.readValues(id, body), glide);
  }

  private readValues(id: number, body: Reader): EncodedValues {
    const values = this.schema.readValues(body);
    for (const [property] of values) this.retained.supersede(id, property);
    return values;
  }

  private takeLeave(entity: LocalEntity, removed: boolean): void {
    // One that is stale has yet to be published again, and the relay only lacks it.
    if (removed && !entity.stale) this.retained.release(entity.id);
    this.lose(entity, removed);
  }

  private takeEnter(id: number, body: Reader, glide: Timing | undefined): void {
    const owner = body.u16();
    const flags = body.u8();
    const given = new Map(this.readValues(id, body));
    const more = body.left > 0 ? body.u8() : 0;
    const [jumps, kind] = [more >> 1, flags >> KIND_SHIFT];
    if (more & NEW_OWNER) this.retained.release(id);
    this.retained.checkKind(id, kind);
    // The id may have been removed and used again between two updates.
    const former = this.entities.get(id);
    if (former && former.kindNumber !== kind) this.lose(former, true);
    const known = this.entities.get(id);
    const entity = known ?? new LocalEntity(this.schema, id, owner, flags);
    this.entities.set(id, entity);
    if (!known) this.events.entered(id);
    else if (entity.ownerSeat !== owner || entity.flags !== flags) this.events.changed(id, []);
    entity.ownerSeat = owner;
    entity.flags = flags;
    entity.stale = entity.orphan = false;
    const whole: EncodedValues = this.schema.properties
      .map((each) => [each, given.get(each) ?? this.retained.bytesOf(id, each) ?? each.blank]);
    this.apply(entity, whole, known && (jumps === 0 || jumps === entity.jumps) ? glide : undefined);
    entity.jumps = jumps;
    this.retained.follow(entity);
  }

  private takeFault(id: number, body: Reader): void {
    const fault = FAULTS[body.u8()] ?? "unknown";
    const property = this.schema.properties[body.u8()] as Property | undefined;
    this.events.refused(id, fault, property?.name);
    // Later moves start where this one ended, so a game that keeps moving is put back too.
    const entity = this.entities.get(id);
    if ((fault === "too_fast" || fault === "blocked") && property && entity?.spawnedBy !== UNSENT)
      entity?.writtenBy.delete(property);
  }

  private apply(entity: LocalEntity, values: EncodedValues, glide: Timing | undefined): void {
    let hasMoved = false;
    for (const [property, bytes] of values) {
      if (this.edits.isPending(entity.writtenBy.get(property)) || !entity.store(property, bytes)) continue;
      this.events.changed(entity.id, [property.name]);
      hasMoved ||= property.isNumeric;
    }
    if (!glide) entity.interpolation.jump();
    else if (hasMoved) entity.interpolation.glide(glide.drawAt, glide.now);
  }
}
