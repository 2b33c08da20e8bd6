/** Each player pushes a ball about a box, into a pile of crates. */

import { ColliderDesc, init, type RigidBody, RigidBodyDesc, World } from "@dimforge/rapier2d-deterministic-compat";
import type { Game, Step } from "tickrelay";

const PLAYERS = 2;
const CRATES = 12;
const PUSH = 0.4;

export class Crates implements Game {
  readonly inputBytes = 1;
  private world = new World({ x: 0, y: -9.81 });

  static async create(): Promise<Crates> {
    await init();
    return new Crates();
  }

  private constructor() {
    const add = (shape: ColliderDesc, x: number, y: number) =>
      this.world.createCollider(shape, this.world.createRigidBody(RigidBodyDesc.dynamic().setTranslation(x, y)));
    for (let seat = 0; seat < PLAYERS; seat++) add(ColliderDesc.ball(0.6).setRestitution(0.5), 6 * seat - 3, 1);
    for (let i = 0; i < CRATES; i++) add(ColliderDesc.cuboid(0.3, 0.3), i % 3 * 0.7 - 0.7, 0.3 + Math.floor(i / 3));
    for (const [x, y] of [[0, -5], [-10, 5], [10, 5], [0, 15]]) {
      this.world.createCollider(ColliderDesc.cuboid(5, 5).setTranslation(x, y));
    }
  }

  /** The players' balls, and then the crates. */
  get bodies(): RigidBody[] {
    return this.world.bodies.getAll();
  }

  save(): Uint8Array {
    return this.world.takeSnapshot();
  }

  load(state: Uint8Array): void {
    this.world.free();
    this.world = World.restoreSnapshot(state);
  }

  step({ inputs }: Step): void {
    for (const { seat, data: [keys] } of inputs) {
      this.bodies[seat].applyImpulse({ x: PUSH * ((keys & 1) - (keys >> 1 & 1)), y: PUSH * (keys >> 2 & 1) }, true);
    }
    this.world.step();
  }

  input(frame: number, seat: number): Uint8Array {
    return Uint8Array.of((Math.floor(frame / 40) + seat) % 2 + 1 | (frame % (17 + seat) < 5 ? 4 : 0));
  }
}
