/** Who is host. A client that the relay names becomes so only once it holds all the state. */

import type { ExtensionHost } from "../base/extension.js";
import type { StateEvent } from "../base/events.js";

const UNDONE_WITHIN_MS = 2000;

export class Hosting {
  isHost = false;
  hasResigned = false;
  /** The term to announce before the next edit. */
  termOwed: number | undefined;
  private named: number | undefined;
  private term = 0;
  private deposedAt = -Infinity;
  private told: number | undefined;
  /** A host that is elected again is told again. */
  private termUntold = false;

  constructor(private readonly client: ExtensionHost) {}

  get isNamed(): boolean {
    return this.named === this.client.seat;
  }

  get host(): number | undefined {
    return this.isNamed && !this.isHost ? undefined : this.named;
  }

  /** Whether writes that needed a host's rights may yet be refused. */
  get wasHost(): boolean {
    return this.isHost || this.client.now < this.deposedAt + UNDONE_WITHIN_MS;
  }

  connect(): void {
    if (this.isHost) this.termOwed = this.term;
  }

  name(host: number | undefined, term: number): void {
    if (host === this.named && term === this.term) return;
    if (this.isHost) this.deposedAt = this.client.now;
    this.named = host;
    this.term = term;
    this.isHost = this.termUntold = this.hasResigned = false;
    this.termOwed = undefined;
  }

  noteSynced(): void {
    if (!this.isNamed || this.isHost) return;
    this.isHost = this.termUntold = true;
    this.termOwed = this.term;
  }

  nextEvent(): StateEvent | undefined {
    if (this.host === this.told && !this.termUntold) return undefined;
    this.told = this.host;
    this.termUntold = false;
    return { type: "host", seat: this.host };
  }
}
