// How a comet looks.
import type { Pose, Spot } from "./motion.js";
import { colourOf, disc, glow, type Pen } from "./paint.js";

/** From the haze inwards: width in head radii, share of the tail, lightness and opacity. */
const LAYERS = [
  [2.3, 1, 58, 0.04],
  [1.9, 1, 58, 0.06],
  [1.55, 1, 58, 0.09],
  [1.25, 1, 58, 0.16],
  [1, 1, 56, 0.8],
  [0.76, 0.9, 68, 0.6],
  [0.52, 0.75, 80, 0.6],
  [0.28, 0.55, 95, 0.7],
] as const;

export function drawComet(pen: Pen, { seat, radius, tail, boosting, shielded }: Pose): void {
  const head = tail[0];
  pen.save();
  pen.globalAlpha = shielded ? 0.5 : 1;
  for (const [width, share, lightness, alpha] of LAYERS) {
    pen.fillStyle = colourOf(seat, lightness, boosting ? 1.6 * alpha : alpha);
    ribbon(pen, tail.slice(0, Math.ceil(tail.length * share)), radius * width);
  }
  glow(pen, head, radius * (boosting ? 6 : 4.4), seat);

  pen.translate(head.x, head.y);
  pen.rotate(directionAt(tail, 0));
  pen.scale(radius, radius);
  disc(pen, { x: 0, y: 0 }, 1.05, colourOf(seat, 76));
  disc(pen, { x: 0.08, y: 0 }, 0.88, colourOf(seat, 93));
  for (const y of [-0.38, 0.38]) {
    disc(pen, { x: 0.36, y }, 0.24, "#141238");
    disc(pen, { x: 0.44, y: y - 0.06 }, 0.08, "#fff");
  }
  pen.restore();
}

export function drawName(pen: Pen, { radius, tail }: Pose, name: string, zoom: number): void {
  const [x, y] = [tail[0].x, tail[0].y - radius - 14];
  pen.font = `bold ${Math.max(14, 11 / zoom)}px system-ui, sans-serif`;
  pen.textAlign = "center";
  pen.lineJoin = "round";
  pen.lineWidth = 4;
  pen.strokeStyle = "#080a1fb0";
  pen.fillStyle = "#eef1ff";
  pen.strokeText(name, x, y, 200);
  pen.fillText(name, x, y, 200);
}

function directionAt(tail: Spot[], i: number): number {
  const [ahead, behind] = [tail[i - 1] ?? tail[i], tail[i + 1] ?? tail[i]];
  return Math.atan2(ahead.y - behind.y, ahead.x - behind.x);
}

/** Round at the head, and tapering to a point. */
function ribbon(pen: Pen, tail: Spot[], radius: number): void {
  const edge = (side: number) =>
    tail.map(({ x, y }, i) => {
      const width = side * radius * (1 - (i / tail.length) ** 2);
      const direction = directionAt(tail, i);
      return { x: x - Math.sin(direction) * width, y: y + Math.cos(direction) * width };
    });
  const heading = directionAt(tail, 0);
  pen.beginPath();
  pen.arc(tail[0].x, tail[0].y, radius, heading - Math.PI / 2, heading + Math.PI / 2);
  for (const { x, y } of [...edge(1), ...edge(-1).reverse()]) pen.lineTo(x, y);
  pen.fill();
}
