/** One entity as this client has it. */

import { equal } from "../wire/bytes.js";
import type { Property, Values } from "./property.js";
import type { Kind, Schema } from "./schema.js";
import { InterpolationBuffer } from "./interpolation.js";

/** A seat, or whoever is host. */
export type Owner = number | "host";

/** It follows the entity for as long as that stays in sight. */
export interface Entity<V = Values> {
  readonly id: number;
  /** Undefined if the schema has no kinds. */
  readonly kind: string | undefined;
  readonly owner: Owner;
  /** It is seen from everywhere. */
  readonly global: boolean;
  /** It passes to the host when its owner leaves, and is not removed. */
  readonly outlives: boolean;
  /** The newest values. What this seat may not see, or its kind lacks, reads as zeros. */
  readonly values: Readonly<V>;
}

export const OWNER_HOST = 0xfffe;
export const FLAG = { global: 1, outlives: 2 } as const;
/** The flags' high bits are the kind. */
export const KIND_SHIFT = 4;

/** Edits are numbered from 1, so 0 is never pending and this always is. */
export const UNSENT = Infinity;

export class LocalEntity implements Entity {
  /** No prototype, as a property may be called anything. */
  readonly values = Object.create(null) as Values;
  readonly interpolation: InterpolationBuffer;
  /** As the relay counts them. */
  jumps = 0;
  jumpUnsent = false;
  /** It is not yet in the current view. */
  stale = false;
  /** It was the host's before a crash, and nobody has published it since. */
  orphan = false;
  /** The numbers of this client's SPAWN, and of each property's last WRITE. */
  spawnedBy = 0;
  readonly writtenBy = new Map<Property, number>();
  private readonly encoded = new Map<Property, Uint8Array>();

  constructor(
    private readonly schema: Schema,
    readonly id: number,
    public ownerSeat: number,
    public flags: number,
  ) {
    for (const property of schema.properties) this.values[property.name] = property.decode(property.blank);
    this.interpolation = new InterpolationBuffer(this.values);
  }

  get kindNumber(): number {
    return this.flags >> KIND_SHIFT;
  }

  get rules(): Kind {
    return this.schema.kindAt(this.kindNumber);
  }

  get kind(): string | undefined {
    return this.rules.name;
  }

  get owner(): Owner {
    return this.ownerSeat === OWNER_HOST ? "host" : this.ownerSeat;
  }

  get global(): boolean {
    return Boolean(this.flags & FLAG.global);
  }

  get outlives(): boolean {
    return Boolean(this.flags & FLAG.outlives);
  }

  bytesOf(property: Property): Uint8Array {
    return this.encoded.get(property) ?? property.blank;
  }

  has(property: Property, bytes: Uint8Array): boolean {
    return equal(this.bytesOf(property), bytes);
  }

  /** False if it had that value. It keeps `bytes`. */
  store(property: Property, bytes: Uint8Array): boolean {
    if (this.has(property, bytes)) return false;
    this.encoded.set(property, bytes);
    this.values[property.name] = property.decode(bytes);
    return true;
  }
}
