/** Where the tutorial starts: one player, and nothing that another machine could repeat. */
import { direction, SIZE } from "./board.js";
import { draw, heldKeys } from "./screen.js";

const player = { seat: 0, x: SIZE / 2, y: SIZE / 2, score: 0 };
let coin = { x: 100, y: 100 };
let before = performance.now();

function loop(now: number): void {
  const seconds = (now - before) / 1000;
  before = now;
  const { dx, dy } = direction(heldKeys());
  const stride = 180 * seconds / (Math.hypot(dx, dy) || 1);
  player.x = Math.max(0, Math.min(player.x + dx * stride, SIZE));
  player.y = Math.max(0, Math.min(player.y + dy * stride, SIZE));
  if (Math.hypot(player.x - coin.x, player.y - coin.y) < 24) {
    player.score++;
    coin = { x: Math.random() * SIZE, y: Math.random() * SIZE };
  }
  draw(coin, [player]);
  requestAnimationFrame(loop);
}
requestAnimationFrame(loop);
