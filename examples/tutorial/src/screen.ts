/** The keyboard and the canvas, which know nothing of the network. */
import { DOWN, LEFT, type Point, RIGHT, SIZE, UP } from "./board.js";

const ARROWS = new Map([["ArrowLeft", LEFT], ["ArrowRight", RIGHT], ["ArrowUp", UP], ["ArrowDown", DOWN]]);

const canvas = Object.assign(document.createElement("canvas"), { width: SIZE, height: SIZE });
const caption = document.createElement("p");
document.body.append(canvas, caption);
const pen = canvas.getContext("2d") as CanvasRenderingContext2D;

let keys = 0;
addEventListener("keydown", (event) => keys |= ARROWS.get(event.key) ?? 0);
addEventListener("keyup", (event) => keys &= ~(ARROWS.get(event.key) ?? 0));
addEventListener("blur", () => keys = 0);

export function heldKeys(): number {
  return keys;
}

export function say(text: string): void {
  caption.textContent = text;
}

function disc({ x, y }: Point, radius: number, colour: string): void {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

export function draw(coin: Point, players: (Point & { seat: number; score: number })[], ownSeat = 0): void {
  pen.clearRect(0, 0, SIZE, SIZE);
  pen.font = "bold 14px sans-serif";
  pen.textAlign = "center";
  disc(coin, 8, "gold");
  for (const player of players) {
    if (player.seat === ownSeat) disc(player, 20, "white");
    disc(player, 16, `hsl(${200 + 137 * player.seat} 80% 70%)`);
    pen.fillStyle = "black";
    pen.fillText(String(player.score), player.x, player.y + 5);
  }
}
