/** The entities in sight, as the game's calls and the relay's updates change them. */

import { Reader } from "../wire/bytes.js";
import { Copy, OWNER_HOST, UNSENT } from "./local-entity.js";
import type { Edits } from "./edits.js";
import { FAULTS } from "../wire/names.js";
import { News } from "./entity-events.js";
import { Retained } from "./retained.js";
import type { EncodedValues, Property, Schema } from "./schema.js";

const UPDATE = { change: 0, enter: 1, leave: 2, fault: 3 } as const;
/** After an ENTER's values: the owner got its seat after the last crash. */
const NEW_OWNER = 1;

/** When a STATE arrived, and when its positions are to be drawn. */
export interface Timing {
  now: number;
  drawAt: number;
}

export class Scene {
  readonly copies = new Map<number, Copy>();
  readonly news = new News();
  readonly retained = new Retained();
  /** The entity of the last FAULT, until the update that corrects it. */
  private correcting: number | undefined;

  constructor(
    readonly schema: Schema,
    readonly edits: Edits,
  ) {}

  spawn(id: number, owner: number, flags: number, values: EncodedValues): Copy {
    const copy = new Copy(this.schema, id, owner, flags);
    this.copies.set(id, copy);
    this.retained.release(id);
    this.news.dropLeave(id);
    this.edits.spawn(copy);
    this.write(copy, values);
    return copy;
  }

  write(copy: Copy, values: EncodedValues): void {
    for (const [property, bytes] of values) {
      if (copy.store(property, bytes) || copy.spawnedBy === UNSENT) this.edits.write(copy, property);
      if (property === this.schema.position) copy.trail.jump(copy.position);
    }
  }

  /** False if the queue is full. */
  remove(copy: Copy): boolean {
    if (!this.edits.remove(copy)) return false;
    this.copies.delete(copy.id);
    this.retained.release(copy.id);
    this.news.dropPresence(copy.id);
    return true;
  }

  takeUpdates(updates: Reader, timing: Timing): void {
    for (const { kind, body } of updates.parts()) {
      if (kind <= UPDATE.fault) this.takeUpdate(kind, new Reader(body), timing);
    }
  }

  beginView(): void {
    for (const copy of this.copies.values()) copy.stale = !this.edits.isPending(copy.spawnedBy);
  }

  completeView(): void {
    for (const copy of this.copies.values()) if (copy.stale && !copy.orphan) this.lose(copy, false);
  }

  /** After a crash. `parties` is what this seat is to its own entities. */
  startOver(seat: number, parties: number): void {
    for (const copy of this.copies.values()) {
      if (copy.ownerSeat === seat || copy.spawnedBy === UNSENT) {
        this.republish(copy, parties);
      } else {
        copy.orphan = copy.ownerSeat === OWNER_HOST;
        this.edits.drop(copy);
      }
    }
  }

  adoptOrphans(parties: number): void {
    for (const copy of this.copies.values()) if (copy.orphan) this.republish(copy, parties);
  }

  dropOrphans(): void {
    for (const copy of this.copies.values()) if (copy.orphan) this.lose(copy, false);
  }

  /** Writes the retained values of the entities that the relay has. */
  writeRetained(): void {
    for (const id of this.retained.ids) {
      const copy = this.copies.get(id);
      if (!copy || copy.stale || copy.orphan) continue;
      for (const property of this.retained.release(id))
        if (!copy.has(property, property.blank)) this.edits.write(copy, property);
    }
  }

  /** The relay never had those values, so the game is shown what it has. */
  discardRetained(): void {
    for (const id of this.retained.ids) {
      const blanks: EncodedValues = this.retained.release(id).map((property) => [property, property.blank]);
      const copy = this.copies.get(id);
      if (copy) this.apply(copy, blanks, undefined);
    }
  }

  private republish(copy: Copy, parties: number): void {
    copy.stale = copy.orphan = false;
    this.edits.drop(copy);
    this.edits.spawn(copy);
    // Zeros that were never written may be out of range.
    for (const property of this.schema.properties)
      if (property.writers & parties && !copy.has(property, property.blank)) this.edits.write(copy, property);
  }

  private lose(copy: Copy, removed: boolean): void {
    this.copies.delete(copy.id);
    this.edits.drop(copy);
    this.news.left(copy.id, removed);
  }

  private takeUpdate(kind: number, body: Reader, timing: Timing): void {
    const id = body.u32();
    const copy = this.copies.get(id);
    const glide = this.correcting === id ? undefined : timing;
    this.correcting = kind === UPDATE.fault ? id : undefined;
    if (kind === UPDATE.fault) this.takeFault(id, body);
    else if (this.edits.isPending(copy?.spawnedBy) || this.edits.isRemoving(id)) return;
    else if (kind === UPDATE.enter) this.takeEnter(id, body, glide);
    else if (copy && kind === UPDATE.leave) this.takeLeave(copy, body.u8() !== 0);
    else if (copy) this.apply(copy, this.readValues(id, body), glide);
  }

  private readValues(id: number, body: Reader): EncodedValues {
    const values = this.schema.readValues(body);
    for (const [property] of values) this.retained.supersede(id, property);
    return values;
  }

  private takeLeave(copy: Copy, removed: boolean): void {
    // One that is stale has yet to be published again, and the relay only lacks it.
    if (removed && !copy.stale) this.retained.release(copy.id);
    this.lose(copy, removed);
  }

  private takeEnter(id: number, body: Reader, glide: Timing | undefined): void {
    const owner = body.u16();
    const flags = body.u8();
    const given = new Map(this.readValues(id, body));
    if (body.left > 0 && body.u8() & NEW_OWNER) this.retained.release(id);
    const known = this.copies.get(id);
    const copy = known ?? new Copy(this.schema, id, owner, flags);
    this.copies.set(id, copy);
    if (!known) this.news.entered(id);
    else if (copy.ownerSeat !== owner || copy.flags !== flags) this.news.changed(id, []);
    copy.ownerSeat = owner;
    copy.flags = flags;
    copy.stale = copy.orphan = false;
    const whole: EncodedValues = this.schema.properties
      .map((each) => [each, given.get(each) ?? this.retained.bytesOf(id, each) ?? each.blank]);
    this.apply(copy, whole, known && glide);
    this.retained.follow(copy);
  }

  private takeFault(id: number, body: Reader): void {
    const fault = FAULTS[body.u8()] ?? "unknown";
    const property = this.schema.properties[body.u8()] as Property | undefined;
    this.news.refused(id, fault, property?.name);
    // Later moves start where this one ended, so a game that keeps moving is put back too.
    const copy = this.copies.get(id);
    if ((fault === "too_fast" || fault === "blocked") && property && copy?.spawnedBy !== UNSENT)
      copy?.writtenBy.delete(property);
  }

  private apply(copy: Copy, values: EncodedValues, glide: Timing | undefined): void {
    for (const [property, bytes] of values) {
      if (this.edits.isPending(copy.writtenBy.get(property)) || !copy.store(property, bytes)) continue;
      this.news.changed(copy.id, [property.name]);
      if (property !== this.schema.position) continue;
      if (glide) copy.trail.glide(copy.position, glide.drawAt, glide.now);
      else copy.trail.jump(copy.position);
    }
  }
}
