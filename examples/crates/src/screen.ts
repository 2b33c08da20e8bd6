/** The picture, the caption and the keys. */
import { CRATE_SIDE } from "./host.js";
import { ARROWS, type Pose, RADIUS } from "./walk.js";

export interface Figure extends Pose {
  kind: string;
  name: string;
  isOwn: boolean;
}

const [picture, status] = document.querySelectorAll("svg, #status");
const held = new Set<string>();
export const [nameField] = document.querySelectorAll("input");

addEventListener("keydown", ({ key }) => held.add(key));
addEventListener("keyup", ({ key }) => held.delete(key));
addEventListener("blur", () => held.clear());

export function heldArrows(): Uint8Array {
  return Uint8Array.of(ARROWS.reduce((keys, arrow, bit) => keys | Number(held.has(arrow)) << bit, 0));
}

export function onKey(code: string, action: () => void): void {
  addEventListener("keydown", (event) => {
    if (event.code === code && !event.repeat && event.target !== nameField) action();
  });
}

export function say(text: string): void {
  if (status.textContent !== text) status.textContent = text;
}

function shape(tag: string, attributes: Record<string, string | number>, text = ""): Element {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return element;
}

export function draw(figures: Figure[]): void {
  picture.replaceChildren(...figures.flatMap(({ kind, name, isOwn, place: [x, y], heading }) => {
    const half = kind === "crate" ? CRATE_SIDE / 2 : RADIUS;
    const outline = kind === "crate" ? [1, 1, -1, 1, -1, -1, 1, -1] : [1, 0, -1, 0.8, -0.5, 0, -1, -0.8];
    return [
      shape("polygon", {
        class: isOwn ? `${kind} own` : kind,
        points: outline.map((each) => each * half).join(" "),
        transform: `translate(${x} ${y}) rotate(${heading * 180 / Math.PI})`,
      }),
      shape("text", { x, y: y - 1.5 * half }, name),
    ];
  }));
}
