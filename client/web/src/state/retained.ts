/**
 * Values that an entity's owner may not write, and so cannot publish after a crash. Whoever may write them
 * retains them, also while the entity is missing, and writes them again when it is back.
 */

import type { Role } from "../wire/names.js";
import type { LocalEntity } from "./local-entity.js";
import { PARTY, type Property } from "./property.js";
import type { Schema } from "./schema.js";

export class Retained {
  private readonly byId = new Map<number, { entity: LocalEntity; properties: Set<Property> }>();

  /** Each property is left to one party, or a stale value of one could undo the other's newer one. */
  begin(entities: Iterable<LocalEntity>, schema: Schema, role: Role): void {
    const party = role === "authority" ? 0 : PARTY.host;
    const properties = schema.properties.filter(({ writers }) => (writers & ~PARTY.authority) === party);
    if (role === "spectator" || properties.length === 0) return;
    for (const entity of entities) this.byId.set(entity.id, { entity, properties: new Set(properties) });
  }

  get ids(): number[] {
    return Array.from(this.byId.keys());
  }

  /** What to show in place of a blank from the relay. */
  bytesOf(id: number, property: Property): Uint8Array | undefined {
    const held = this.byId.get(id);
    return held?.properties.has(property) ? held.entity.bytesOf(property) : undefined;
  }

  /** Ends the retention if the id is now another kind's. */
  checkKind(id: number, kind: number): void {
    if (this.byId.get(id)?.entity.kindNumber !== kind) this.byId.delete(id);
  }

  /** The entity has come back as this object. */
  follow(entity: LocalEntity): void {
    const held = this.byId.get(entity.id);
    if (held) held.entity = entity;
  }

  /** The relay has a newer value. */
  supersede(id: number, property: Property): void {
    this.byId.get(id)?.properties.delete(property);
  }

  /** Ends the retention, and gives its properties. */
  release(id: number): Property[] {
    const properties = Array.from(this.byId.get(id)?.properties ?? []);
    this.byId.delete(id);
    return properties;
  }
}
