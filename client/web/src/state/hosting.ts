/** Who is host. A client that the relay names becomes so only once it holds all the state. */

import type { ExtensionHost } from "../base/extension.js";
import type { StateEvent } from "../base/events.js";

export class Hosting {
  isHost = false;
  /** The term to announce before the next edit. */
  termOwed: number | undefined;
  private named: number | undefined;
  private term = 0;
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

  connect(): void {
    if (this.isHost) this.termOwed = this.term;
  }

  name(host: number | undefined, term: number): void {
    if (host === this.named && term === this.term) return;
    this.named = host;
    this.term = term;
    this.isHost = this.termUntold = false;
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
