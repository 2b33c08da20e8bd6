/**
 * The waits between a client's JOINs to one relay. The first few are short, for a lossy link. Then they grow and drift
 * apart from other clients', since a whole node's players may be asking.
 */

export const RETRY_MS = 100;
const SLOW_RETRY_MS = 400;
const DEAD_RETRY_MS = 1000;

export type RandomBytes = (size: number) => Uint8Array;

/** A random wait below `limitMs`. */
export function jitterMs(random: RandomBytes, limitMs: number): number {
  return random(1)[0] / 256 * limitMs;
}

export class Backoff {
  private intervalMs = RETRY_MS;

  constructor(private quickLeft: number, private readonly random: RandomBytes) {}

  /** Starts again, with `quick` short waits. */
  reset(quick: number): void {
    this.quickLeft = quick;
    this.intervalMs = RETRY_MS;
  }

  nextMs(seemsDead: boolean): number {
    if (this.quickLeft > 0) this.quickLeft--;
    else if (seemsDead) this.intervalMs = Math.min(this.intervalMs * 2, DEAD_RETRY_MS);
    else this.intervalMs = Math.min(this.intervalMs * 1.25, SLOW_RETRY_MS);
    return this.intervalMs * 0.75 + jitterMs(this.random, this.intervalMs / 2);
  }
}
