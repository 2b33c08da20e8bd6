/** Where to draw an entity: a little in the past, between the positions that have arrived. */

const POINTS_MAX = 8;
/** Late enough for one datagram to be lost, and within the buffer's reach. */
const DELAY_TICKS_MIN = 2;
const DELAY_TICKS_MAX = POINTS_MAX - 3;
const SMOOTHING = 16;

interface Point {
  readonly at: number;
  readonly position: readonly number[];
}

export class InterpolationBuffer {
  /** Never empty, and in order of time. */
  private points: Point[] = [{ at: -Infinity, position: [] }];

  jump(position: readonly number[]): void {
    this.points = [{ at: -Infinity, position }];
  }

  glide(position: readonly number[], at: number, now: number): void {
    const last = this.points[this.points.length - 1];
    // What is drawn at rest sets off from there, and not from where it would have been by now.
    if (last.at < now) this.points = [{ at: now, position: last.position }];
    this.points.push({ at: Math.max(at, last.at), position });
    if (this.points.length > POINTS_MAX) this.points.shift();
  }

  positionAt(now: number): number[] {
    const ahead = this.points.findIndex((point) => point.at > now);
    if (ahead <= 0) return [...this.points[ahead === 0 ? 0 : this.points.length - 1].position];
    const from = this.points[ahead - 1];
    const to = this.points[ahead];
    const share = (now - from.at) / (to.at - from.at);
    return from.position.map((start, axis) => start + (to.position[axis] - start) * share);
  }
}

/** Gives ticks evenly spaced times, however unevenly they arrive. */
export class DrawClock {
  /** When to draw the positions of the newest tick. */
  drawAt = -Infinity;

  advance(ticks: number, now: number, periodMs: number, jitterMs: number): void {
    const delay = Math.min(DELAY_TICKS_MIN * periodMs + 2 * jitterMs, DELAY_TICKS_MAX * periodMs);
    const expected = this.drawAt + ticks * periodMs;
    const error = now + delay - expected;
    this.drawAt = Math.abs(error) < 2 * delay ? expected + error / SMOOTHING : now + delay;
  }
}
