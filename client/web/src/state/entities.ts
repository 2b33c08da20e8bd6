/** `room.entities`: what a game calls to read and change a state room. */

import { checkInteger, checkSize, copyOf, type Data } from "../base/arguments.js";
import type { ExtensionHost } from "../base/extension.js";
import { TickrelayError } from "../wire/errors.js";
import { type LocalEntity, type Entity, FLAG, KIND_SHIFT, type Owner, OWNER_HOST } from "./local-entity.js";
import type { Replica } from "./replica.js";
import type { EntityTable } from "./entity-table.js";
import { type Backlog, commandBytesMax, extendBacklog, readBacklog } from "./commands.js";
import type { Declaration, Values, ValuesOf } from "./property.js";

export interface SpawnOptions {
  /** The schema's first by default. */
  kind?: string;
  /** This seat by default. */
  owner?: Owner;
  global?: boolean;
  outlives?: boolean;
}

/** The ids that a player may spawn. Number 0 is its avatar, from which it sees the world. */
export function entityId(seat: number, number = 0): number {
  return (checkInteger("seat", seat, 0, OWNER_HOST - 1) + 1) * 0x10000 + checkInteger("number", number, 0, 0xffff);
}

function seatOf(owner: Owner): number {
  return owner === "host" ? OWNER_HOST : checkInteger("owner", owner, 0, OWNER_HOST - 1);
}

/** Changes show here at once and leave with the next tick. What the relay refuses is put back. */
export class Entities<V = Values> implements Iterable<Entity<V>> {
  constructor(
    private readonly client: ExtensionHost,
    private readonly replica: Replica,
    private readonly clock: () => number,
    private unchecked: readonly Declaration[] = [],
  ) {}

  /** The room's properties; none until the `schema` event. */
  get properties(): Required<Declaration>[] {
    return this.table?.schema.properties.map(({ name, type, length }) => ({ name, type, length })) ?? [];
  }

  /** The id of this seat's avatar. */
  get avatar(): number {
    return entityId(this.client.seat);
  }

  get host(): number | undefined {
    return this.replica.hosting.host;
  }

  get isHost(): boolean {
    return this.replica.hosting.isHost;
  }

  /** As last heard on this connection. */
  get tick(): number {
    return this.replica.stream.tick;
  }

  /** How many are in sight. */
  get size(): number {
    return this.table?.entities.size ?? 0;
  }

  /** The same entities, with the types of these properties. If the room's differ, using them throws. */
  typed<const Properties extends readonly Declaration[]>(properties: Properties): Entities<ValuesOf<Properties>> {
    return new Entities(this.client, this.replica, this.clock, properties);
  }

  get(id: number): Entity<V> | undefined {
    return this.table?.entities.get(id) as Entity<V> | undefined;
  }

  [Symbol.iterator](): Iterator<Entity<V>> {
    return (this.table?.entities ?? new Map<number, LocalEntity>()).values() as Iterator<Entity<V>>;
  }

  /**
   * Where to draw an entity now: between the positions that have arrived, a little in the past. For one that
   * this client moves, it is the position last set. Undefined if it is not in sight, or the room has no position.
   */
  interpolate(id: number): number[] | undefined;
  /** The same for any numeric property. Rotations go the short way. */
  interpolate<Name extends keyof V & string>(id: number, name: Name): V[Name] | undefined;
  interpolate(id: number, name?: string): unknown {
    const { table } = this;
    const property = name === undefined ? table?.schema.position : table?.schema.find(name);
    if (property?.isNumeric === false) throw new TickrelayError("invalid", `${property.name} is not numeric`);
    return property && table?.entities.get(id)?.interpolation.sample(property, this.clock());
  }

  spawn(id: number, values: Partial<V> = {}, options: SpawnOptions = {}): Entity<V> {
    const table = this.tableToEdit();
    checkInteger("id", id, 1, 0xffffffff);
    if (table.entities.has(id)) throw new TickrelayError("exists", `entity ${id} exists already`);
    const owner = seatOf(options.owner ?? this.client.seat);
    const kind = options.kind === undefined ? 0 : table.schema.findKind(options.kind);
    const flags = (options.global ? FLAG.global : 0) | (options.outlives ? FLAG.outlives : 0) | kind << KIND_SHIFT;
    const encoded = table.schema.encode(values, table.schema.kindAt(kind));
    const entity: Entity<unknown> = table.spawn(id, owner, flags, encoded);
    return entity as Entity<V>;
  }

  /**
   * Never full: a value that has not left yet is replaced. Once the room is closed it does nothing. After a `jump`,
   * the others draw the entity at its new values at once, and not on the way.
   */
  set(id: number, values: Partial<V>, options: { jump?: boolean } = {}): void {
    if (this.client.isOver) return;
    const table = this.tableToEdit();
    const entity = this.find(id);
    table.write(entity, table.schema.encode(values, entity.rules));
    if (options.jump) table.edits.jump(entity);
  }

  /** Asks to own it. `change` follows, or `refused` if another was first. False as for `give()`. */
  take(id: number): boolean {
    if (this.client.isOver) return false;
    const { edits } = this.tableToEdit();
    if (this.find(id).rules.canBeTaken) return edits.take(this.find(id));
    throw new TickrelayError("not_allowed", `entity ${id} can't be taken: give its kind a "take" in the schema`);
  }

  /** Has another player made host, as soon as there is one who can be. False if this seat is not host. */
  resign(): boolean {
    if (this.isHost) this.replica.resign();
    return this.isHost;
  }

  /**
   * Steers a body that the host or an authority simulates. Add one a tick, and predict the body by stepping its
   * newest values through `commands()`. False while the property `commands` has no space, as in an outage.
   */
  addCommand(id: number, command: Data): boolean {
    if (this.client.isOver) return false;
    const backlog = this.backlogOf(id);
    const { schema, edits } = this.tableToEdit();
    const { length } = schema.find("commands");
    const added = copyOf(command);
    checkSize("a command", added, commandBytesMax(length));
    const list = extendBacklog(backlog, added, length, this.replica.hosting.wasHost, edits.countUnconfirmed());
    if (!list) return false;
    edits.separate(this.find(id));
    this.set(id, { commands: list } as object);
    edits.separate(this.find(id));
    edits.noteCommand();
    return true;
  }

  /** Those that are not yet applied, oldest first. */
  commands(id: number): Uint8Array[] {
    const { applied, commands } = this.backlogOf(id);
    return commands.slice(applied);
  }

  /** For whoever simulates, along with setting the values that the oldest `count` have led to. */
  applyCommands(id: number, count: number): void {
    const { first, applied, commands } = this.backlogOf(id);
    if (checkInteger("count", count, 0, commands.length - applied) === 0) return;
    this.set(id, { commands_applied: (first + applied + count) & 0xffff } as object);
  }

  /** The owner changes here only once the relay says so. False if the queue is full or the room is closed. */
  give(id: number, owner: Owner): boolean {
    return !this.client.isOver && this.tableToEdit().edits.give(this.find(id), seatOf(owner));
  }

  /** False if the queue is full or the room is closed. */
  remove(id: number): boolean {
    return !this.client.isOver && this.tableToEdit().remove(this.find(id));
  }

  /** Undefined until the schema has come. */
  private get table(): EntityTable | undefined {
    const { table } = this.replica;
    if (table && this.unchecked.length > 0) {
      for (const declared of this.unchecked) table.schema.check(declared);
      this.unchecked = [];
    }
    return table;
  }

  private tableToEdit(): EntityTable {
    this.client.checkMaySend();
    if (this.table) return this.table;
    throw this.client.welcome?.stateRoom
      ? new TickrelayError("not_joined", "the schema has yet to come: wait for the \"schema\" or \"synced\" event")
      : new TickrelayError("not_allowed", "only a state room has entities");
  }

  private backlogOf(id: number): Backlog {
    const { commands, commands_applied: applied } = this.find(id).values;
    if (commands instanceof Uint8Array && typeof applied === "number") return readBacklog(commands, applied);
    throw new TickrelayError(
      "not_allowed", "the schema needs the properties commands (bytes) and commands_applied (u16)");
  }

  private find(id: number): LocalEntity {
    const entity = this.table?.entities.get(id);
    if (entity) return entity;
    throw new TickrelayError("no_such_entity", `entity ${id} is not in sight`);
  }
}
