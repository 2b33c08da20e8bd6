/** The events about entities. What the game has not yet read of one entity merges, so none pile up. */

import type { Fault } from "../wire/names.js";
import type { StateEvent } from "../base/events.js";

const ORDER = ["refused", "leave", "enter", "change"] as const;

type Unread = { [Type in typeof ORDER[number]]?: StateEvent<Type> };

export class EntityEvents {
  private readonly unread = new Map<number, Unread>();

  entered(id: number): void {
    this.of(id).enter = { type: "enter", id };
  }

  changed(id: number, properties: string[]): void {
    const unread = this.of(id);
    if (unread.enter) return;
    const earlier = unread.change?.properties ?? [];
    unread.change = { type: "change", id, properties: Array.from(new Set([...earlier, ...properties])) };
  }

  left(id: number, removed: boolean): void {
    const unread = this.of(id);
    if (!unread.enter) unread.leave = { type: "leave", id, removed };
    this.dropPresence(id);
  }

  refused(id: number, fault: Fault, property: string | undefined): void {
    this.of(id).refused = { type: "refused", id, fault, property };
  }

  /** Forgets that the entity entered or changed, as it is gone. */
  dropPresence(id: number): void {
    const unread = this.unread.get(id);
    if (unread?.leave || unread?.refused) unread.enter = unread.change = undefined;
    else this.unread.delete(id);
  }

  /** Forgets that the entity left, as the game has spawned it again. */
  dropLeave(id: number): void {
    const unread = this.unread.get(id);
    if (unread) unread.leave = undefined;
  }

  next(): StateEvent | undefined {
    for (const [id, unread] of this.unread) {
      for (const type of ORDER) {
        const event = unread[type];
        unread[type] = undefined;
        if (event) return event;
      }
      this.unread.delete(id);
    }
    return undefined;
  }

  private of(id: number): Unread {
    const unread = this.unread.get(id) ?? {};
    this.unread.set(id, unread);
    return unread;
  }
}
