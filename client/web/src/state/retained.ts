/**
 * Values that an entity's owner may not write, and so cannot publish after a crash. Whoever may write them
 * retains them, also while the entity is missing, and writes them again when it is back.
 */

import type { Role } from "../wire/names.js";
import type { Copy } from "./local-entity.js";
import { PARTY, type Property, type Schema } from "./schema.js";

export class Retained {
  private readonly entities = new Map<number, { copy: Copy; properties: Set<Property> }>();

  /** Each property is left to one party, or a stale value of one could undo the other's newer one. */
  begin(copies: Iterable<Copy>, schema: Schema, role: Role): void {
    const party = role === "authority" ? 0 : PARTY.host;
    const properties = schema.properties.filter(({ writers }) => (writers & ~PARTY.authority) === party);
    if (role === "spectator" || properties.length === 0) return;
    for (const copy of copies) this.entities.set(copy.id, { copy, properties: new Set(properties) });
  }

  get ids(): number[] {
    return [...this.entities.keys()];
  }

  /** What to show in place of a blank from the relay. */
  bytesOf(id: number, property: Property): Uint8Array | undefined {
    const entity = this.entities.get(id);
    return entity?.properties.has(property) ? entity.copy.bytesOf(property) : undefined;
  }

  /** The entity has come back as this object. */
  follow(copy: Copy): void {
    const entity = this.entities.get(copy.id);
    if (entity) entity.copy = copy;
  }

  /** The relay has a newer value. */
  supersede(id: number, property: Property): void {
    this.entities.get(id)?.properties.delete(property);
  }

  /** Ends the retention, and gives its properties. */
  release(id: number): Property[] {
    const properties = [...this.entities.get(id)?.properties ?? []];
    this.entities.delete(id);
    return properties;
  }
}
