// Keyboard, mouse and touch, as one input. Whichever steered last has the say.
import { fixed } from "tickrelay";
import type { Input } from "../simulation/input.js";

const LEFT = ["ArrowLeft", "KeyA"];
const RIGHT = ["ArrowRight", "KeyD"];
const UP = ["ArrowUp", "KeyW"];
const DOWN = ["ArrowDown", "KeyS"];
const BOOST = ["Space", "ShiftLeft", "ShiftRight"];
const SHORTEST_DRAG_PX = 8;
/** Two keys that are let go together come a moment apart, and should leave the course alone. */
const RELEASE_MS = 60;

export class Controls {
  private readonly keys = new Set<string>();
  private readonly boosters = new Set<number>();
  private finger?: PointerEvent;
  private course?: number;

  constructor(arena: HTMLElement, boostButton: HTMLElement) {
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("keyup", (event) => this.release(event));
    addEventListener("blur", () => [this.keys, this.boosters].forEach((held) => held.clear()));
    boostButton.addEventListener("pointerdown", (event) => this.boosters.add(event.pointerId));
    arena.addEventListener("pointerdown", (event) => this.touch(event));
    addEventListener("pointermove", (event) => this.drag(event));
    arena.addEventListener("contextmenu", (event) => event.preventDefault());
    addEventListener("pointerup", (event) => this.lift(event));
    addEventListener("pointercancel", (event) => this.lift(event));
  }

  read(): Input {
    return { course: this.course, boost: this.boosters.size > 0 || this.holds(BOOST) };
  }

  private holds(codes: string[]): boolean {
    return codes.some((code) => this.keys.has(code));
  }

  private steer(x: number, y: number): void {
    if (x !== 0 || y !== 0) this.course = fixed.fromNumber(Math.atan2(y, x) / (2 * Math.PI));
  }

  private press(event: KeyboardEvent): void {
    if (event.target instanceof HTMLInputElement) return;
    this.keys.add(event.code);
    this.steerByKeys();
  }

  private release({ code }: KeyboardEvent): void {
    if (this.keys.delete(code)) setTimeout(() => this.steerByKeys(), RELEASE_MS);
  }

  private steerByKeys(): void {
    const axis = (less: string[], more: string[]) => +this.holds(more) - +this.holds(less);
    this.steer(axis(LEFT, RIGHT), axis(UP, DOWN));
  }

  private touch(event: PointerEvent): void {
    if (event.pointerType === "mouse" || this.finger) this.boosters.add(event.pointerId);
    else this.finger = event;
  }

  /** A mouse points from the comet, and a finger from where it came down. */
  private drag({ pointerType, pointerId, clientX, clientY }: PointerEvent): void {
    if (pointerType === "mouse") {
      this.steer(clientX - innerWidth / 2, clientY - innerHeight / 2);
    } else if (pointerId === this.finger?.pointerId) {
      const [x, y] = [clientX - this.finger.clientX, clientY - this.finger.clientY];
      if (Math.hypot(x, y) > SHORTEST_DRAG_PX) this.steer(x, y);
    }
  }

  private lift({ pointerId }: PointerEvent): void {
    this.boosters.delete(pointerId);
    if (pointerId === this.finger?.pointerId) this.finger = undefined;
  }
}
