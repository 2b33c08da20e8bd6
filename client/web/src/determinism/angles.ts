/** Sine, cosine and atan2 in turns, from the polynomials of docs/reference/determinism.md. */
import type { Fixed } from "./fixed.js";

const HALF_TURN = 0x8000;
const QUARTER_TURN = 0x4000;
const SLOPE_ONE = 0x100000;
const SINE_TERMS = [3864, 172272, 5026995, 85569306, 693598668, 1686629713];
const ARCTANGENT_TERMS = [3560538, 14548491, 30784533, 56445317, 170868419];

/** An odd polynomial of x / one, whose terms alternate in sign. Every product fits a double. */
function polynomial(terms: readonly number[], x: number, one: number): Fixed {
  const fraction = x / one;
  let sum = 0;
  for (const term of terms) sum = term - ((((sum * fraction) | 0) * fraction) | 0);
  return (((sum * fraction) >> 13) + 1) >> 1;
}

function arctangent(opposite: number, adjacent: number): Fixed {
  if (opposite === 0) return 0;
  return polynomial(ARCTANGENT_TERMS, Math.floor((opposite * SLOPE_ONE) / adjacent), SLOPE_ONE);
}

/** ONE is a full turn. */
export function sin(turns: Fixed): Fixed {
  const folded = turns & (HALF_TURN - 1);
  const size = polynomial(SINE_TERMS, Math.min(folded, HALF_TURN - folded), QUARTER_TURN);
  return turns & HALF_TURN ? 0 - size : size;
}

/** ONE is a full turn. */
export function cos(turns: Fixed): Fixed {
  return sin((turns + QUARTER_TURN) | 0);
}

/** The direction of (x, y), from -HALF to HALF a turn; 0 for (0, 0). */
export function atan2(y: Fixed, x: Fixed): Fixed {
  const rise = Math.abs(y);
  const run = Math.abs(x);
  let angle = rise <= run ? arctangent(rise, run) : QUARTER_TURN - arctangent(run, rise);
  if (x < 0) angle = HALF_TURN - angle;
  return y < 0 ? 0 - angle : angle;
}
