/** The board's size, and the four ways to move on it. */

export const SIZE = 480;
export const LEFT = 1, RIGHT = 2, UP = 4, DOWN = 8;

export interface Point {
  x: number;
  y: number;
}

export function direction(keys: number): { dx: number; dy: number } {
  const held = (key: number) => (keys & key ? 1 : 0);
  return { dx: held(RIGHT) - held(LEFT), dy: held(DOWN) - held(UP) };
}
