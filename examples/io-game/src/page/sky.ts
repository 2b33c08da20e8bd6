// What lies behind the game: nebulae, stars that slide by at several depths, and the arena's rim.
import { fixed } from "tickrelay";
import { ARENA_RADIUS } from "../simulation/world.js";
import type { Spot } from "./motion.js";
import { penFor, type Pen } from "./paint.js";

const NEBULA_PX = 256;
const GRID = 120;
const RIM = fixed.toNumber(ARENA_RADIUS) + 40;

const stars = Array.from({ length: 220 }, () => ({
  x: Math.random(),
  y: Math.random(),
  nearness: Math.random() ** 2,
}));

const nebula = document.createElement("canvas");
paintNebula();

function paintNebula(): void {
  nebula.width = nebula.height = NEBULA_PX;
  const pen = penFor(nebula);
  pen.scale(NEBULA_PX, NEBULA_PX);
  pen.fillStyle = "#080a1f";
  pen.fillRect(0, 0, 1, 1);
  for (const [x, y, colour] of [[0.2, 0.2, "#35167a"], [0.85, 0.8, "#073f66"], [0.9, 0.05, "#3d1049"]] as const) {
    const cloud = pen.createRadialGradient(x, y, 0, x, y, 0.65);
    cloud.addColorStop(0, `${colour}b0`);
    cloud.addColorStop(1, `${colour}00`);
    pen.fillStyle = cloud;
    pen.fillRect(0, 0, 1, 1);
  }
}

/** In the screen's coordinates. */
export function drawSky(pen: Pen, camera: Spot, width: number, height: number): void {
  const wrap = (value: number, size: number) => ((value % size) + size) % size;
  pen.drawImage(nebula, 0, 0, width, height);
  pen.fillStyle = "#cfd8ff";
  for (const { x, y, nearness } of stars) {
    const [slide, size] = [0.05 + 0.3 * nearness, 1 + nearness];
    pen.globalAlpha = 0.25 + 0.5 * nearness;
    pen.fillRect(
      wrap(x * width - camera.x * slide, width),
      wrap(y * height - camera.y * slide, height),
      size,
      size,
    );
  }
  pen.globalAlpha = 1;
}

/** In the world's coordinates. */
export function drawArena(pen: Pen): void {
  pen.fillStyle = "#8fa0ff12";
  for (let line = -Math.floor(RIM / GRID) * GRID; line < RIM; line += GRID) {
    const half = Math.sqrt(RIM ** 2 - line ** 2);
    pen.fillRect(line, -half, 1, 2 * half);
    pen.fillRect(-half, line, 2 * half, 1);
  }
  pen.beginPath();
  pen.arc(0, 0, RIM, 0, 2 * Math.PI);
  for (const [width, style] of [[44, "#8a6bff14"], [16, "#8a6bff30"], [3, "#c3b2ff"]] as const) {
    pen.lineWidth = width;
    pen.strokeStyle = style;
    pen.stroke();
  }
}
