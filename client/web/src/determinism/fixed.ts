/**
 * Fixed-point arithmetic. Results round toward zero and stop at MIN and MAX.
 *
 * It computes in doubles, which are exact here: a product or a dividend needs more than 53 bits
 * only when the result saturates anyway.
 */
export { atan2, cos, sin } from "./angles.js";

/** A 32-bit integer that counts 65,536ths. Compare it as any number. */
export type Fixed = number;

export const ONE: Fixed = 0x10000;
export const HALF: Fixed = 0x8000;
export const MIN: Fixed = -0x80000000;
export const MAX: Fixed = 0x7fffffff;

/** Also drops the fraction, and turns NaN and -0 into 0. */
function saturate(value: number): Fixed {
  if (value > MAX) return MAX;
  return value < MIN ? MIN : value | 0;
}

/** The same in any engine, even one whose Math.sqrt is a little off. `square` is below 2^52. */
function integerRoot(square: number): number {
  const nearest = Math.round(Math.sqrt(square));
  return nearest * nearest > square ? nearest - 1 : nearest;
}

export function fromInt(whole: number): Fixed {
  return saturate(Math.trunc(whole) * ONE);
}

/** For constants, and for inputs before they are sent. NaN gives 0. */
export function fromNumber(value: number): Fixed {
  return saturate(value * ONE);
}

/** For drawing. */
export function toNumber(a: Fixed): number {
  return a / ONE;
}

/** The integer at or below `a`. */
export function floor(a: Fixed): number {
  return a >> 16;
}

/** The nearest integer; a half goes away from zero. */
export function round(a: Fixed): number {
  return ((a < 0 ? a - HALF : a + HALF) / ONE) | 0;
}

export function add(a: Fixed, b: Fixed): Fixed {
  return saturate(a + b);
}

export function sub(a: Fixed, b: Fixed): Fixed {
  return saturate(a - b);
}

export function neg(a: Fixed): Fixed {
  return saturate(-a);
}

export function abs(a: Fixed): Fixed {
  return saturate(Math.abs(a));
}

export function mul(a: Fixed, b: Fixed): Fixed {
  return saturate((a * b) / ONE);
}

/** Division by zero gives MIN, 0 or MAX, by the sign of `a`. */
export function div(a: Fixed, b: Fixed): Fixed {
  // `| 0` keeps a -0 from turning the sign.
  return saturate((a * ONE) / (b | 0));
}

/** 0 for a negative number. */
export function sqrt(a: Fixed): Fixed {
  return a > 0 ? integerRoot(a * ONE) : 0;
}

/** The length of a vector, whose squares may be far beyond MAX. */
export function length(x: Fixed, y: Fixed): Fixed {
  const estimate = Math.sqrt(x * x + y * y);
  const nearest = Math.round(estimate);
  if (Math.abs(estimate - nearest) > 0.25) return saturate(estimate);
  // Too close to call in doubles, but so close that the squares' low 32 bits hold their difference.
  const excess = (Math.imul(x, x) + Math.imul(y, y) - Math.imul(nearest, nearest)) | 0;
  return saturate(excess < 0 ? nearest - 1 : nearest);
}
