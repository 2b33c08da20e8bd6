/** All that a session needs of the game. It is the same in a browser and in Node.js. */
import { decodeText, encodeText, type Game, type Step } from "tickrelay";
import { emptyWorld, simulate, type World } from "./world.js";

export class Coins implements Game {
  readonly inputBytes = 1;
  world = emptyWorld();

  constructor(private readonly heldKeys: () => number) {}

  input(): Uint8Array {
    return Uint8Array.of(this.heldKeys());
  }

  step(step: Step): void {
    simulate(this.world, step);
  }

  save(): Uint8Array {
    return encodeText(JSON.stringify(this.world));
  }

  load(state: Uint8Array): void {
    this.world = JSON.parse(decodeText(state)) as World;
  }
}
