/** How to draw an entity: a little in the past, between the values that have arrived. */

import type { Property, Value, Values } from "./property.js";
import { normalize, wrapAngle } from "./quantization.js";

export const POINTS_MAX = 8;

interface Point {
  readonly at: number;
  readonly values: Values;
}

function blend({ type }: Property, from: readonly number[], to: readonly number[], share: number): number[] {
  if (type === "angle") return from.map((start, i) => wrapAngle(start + wrapAngle(to[i] - start) * share));
  if (type !== "quaternion") return from.map((start, i) => start + (to[i] - start) * share);
  // A quaternion and its negative are one rotation, and the nearer of the two is the short way.
  const sign = from.reduce((dot, element, i) => dot + element * to[i], 0) < 0 ? -1 : 1;
  return normalize(from.map((start, i) => start + (sign * to[i] - start) * share));
}

export class InterpolationBuffer {
  /** In order of time. */
  private points: Point[] = [];

  constructor(private readonly newest: Values) {
    this.jump();
  }

  jump(): void {
    this.points = [{ at: -Infinity, values: { ...this.newest } }];
  }

  /** The same for one property. */
  fix({ name }: Property): void {
    this.points = this.points.map(({ at, values }) => ({ at, values: { ...values, [name]: this.newest[name] } }));
  }

  glide(at: number, now: number): void {
    const last = this.points[this.points.length - 1];
    // What is drawn at rest sets off from there, and not from where it would have been by now.
    if (last.at < now) this.points = [{ at: now, values: last.values }];
    this.points.push({ at: Math.max(at, last.at), values: { ...this.newest } });
    if (this.points.length > POINTS_MAX) this.points.shift();
  }

  sample(property: Property, now: number): Value {
    const { points } = this;
    const ahead = points.findIndex((point) => point.at > now);
    const to = points[ahead < 0 ? points.length - 1 : ahead];
    const from = ahead > 0 ? points[ahead - 1] : to;
    const [start, end] = [from, to].map(({ values }) => ([] as number[]).concat(values[property.name] as number[]));
    const elements = from === to ? end : blend(property, start, end, (now - from.at) / (to.at - from.at));
    return property.length === 1 ? elements[0] : elements;
  }
}
