// Colours, and glows that are painted once: a gradient for every speck would be slow.
import type { Spot } from "./motion.js";

export type Pen = CanvasRenderingContext2D;

const HUES = [188, 322, 42, 140, 265, 12, 212, 82, 295, 165, 348, 238];
const GLOW_PX = 96;

export function penFor(canvas: HTMLCanvasElement): Pen {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  return pen;
}

export function colourOf(index: number, lightness = 62, alpha = 1): string {
  return `hsl(${HUES[index % HUES.length]} 100% ${lightness}% / ${alpha})`;
}

const glows = HUES.map((_, colour) => {
  const canvas = Object.assign(document.createElement("canvas"), { width: GLOW_PX, height: GLOW_PX });
  const pen = penFor(canvas);
  const middle = GLOW_PX / 2;
  const gradient = pen.createRadialGradient(middle, middle, 0, middle, middle, middle);
  gradient.addColorStop(0, colourOf(colour, 96));
  gradient.addColorStop(0.16, colourOf(colour, 70));
  gradient.addColorStop(0.26, colourOf(colour, 58, 0.36));
  gradient.addColorStop(0.55, colourOf(colour, 55, 0.1));
  gradient.addColorStop(1, colourOf(colour, 55, 0));
  pen.fillStyle = gradient;
  pen.fillRect(0, 0, GLOW_PX, GLOW_PX);
  return canvas;
});

export function glow(pen: Pen, { x, y }: Spot, radius: number, colour: number): void {
  pen.drawImage(glows[colour % HUES.length], x - radius, y - radius, 2 * radius, 2 * radius);
}

export function disc(pen: Pen, { x, y }: Spot, radius: number, style: string): void {
  pen.fillStyle = style;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}
