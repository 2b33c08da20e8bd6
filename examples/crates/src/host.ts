/** What only the host runs. It starts from the entities alone, so any player can take over. */
import RAPIER from "@dimforge/rapier2d-deterministic-compat";
import { entityId } from "tickrelay";
import { CLOCK, REACH_X, REACH_Y, SPEED_MAX, TICK_HZ, type Yard } from "./schema.js";
import { clamp, RADIUS, walkAll } from "./walk.js";

export const CRATE_SIDE = 0.8;
const CRATES = Array.from({ length: 12 }, (_, i) => ({
  id: CLOCK + 1 + i, position: [i % 4 * 2 - 3, Math.floor(i / 4) * 3 - 3] as const,
}));
/** The second lets a player catch up after a stall. */
const COMMANDS_A_TICK = 2;

type Thing = NonNullable<ReturnType<Yard["get"]>>;

/** Anyone may spawn a player, but only a seat's own avatar is one. */
const isForged = ({ id, kind, owner }: Thing): boolean =>
  kind === "player" && (owner === "host" || id !== entityId(owner));

export const loadPhysics = (): Promise<void> => RAPIER.init();

export class Host {
  private readonly world = new RAPIER.World({ x: 0, y: 0 });
  private readonly bodies = new Map<number, RAPIER.RigidBody>();

  constructor(private readonly yard: Yard) {
    this.world.timestep = 1 / TICK_HZ;
    for (const [x, y] of [[-1, 0], [1, 0], [0, -1], [0, 1]]) {
      const wall = RAPIER.ColliderDesc.cuboid(REACH_X, REACH_Y);
      this.world.createCollider(wall.setTranslation(2 * x * REACH_X, 2 * y * REACH_Y));
    }
    if (!yard.get(CLOCK)) yard.spawn(CLOCK, {}, { kind: "clock", owner: "host" });
    for (const { id, position } of CRATES) {
      if (!yard.get(id)) yard.spawn(id, { position }, { kind: "crate", owner: "host" });
    }
  }

  step(): void {
    const { yard } = this;
    for (const id of this.bodies.keys()) if (!yard.get(id)) this.forget(id);
    for (const thing of [...yard]) {
      if (thing.kind === "clock") yard.set(CLOCK, { steps: thing.values.steps + 1 });
      else if (isForged(thing)) yard.remove(thing.id);
      else this.prepare(thing);
    }
    this.world.step();
    for (const [id, body] of this.bodies) if (body.isDynamic()) this.publish(id, body);
  }

  resetCrates(): void {
    for (const { id, position } of CRATES.filter((crate) => this.yard.get(crate.id)?.owner === "host")) {
      this.yard.set(id, { position, rotation: 0, velocity: [0, 0], spin: 0 }, { jump: true });
      this.forget(id);
    }
  }

  free(): void {
    this.world.free();
  }

  /** A crate that a player carries is that player's to move, and the engine only follows it. */
  private prepare(thing: Thing): void {
    const { id, kind, owner, values } = thing;
    if (kind === "player") {
      const commands = this.yard.commands(id).slice(0, COMMANDS_A_TICK);
      this.yard.set(id, walkAll(values, commands));
      this.yard.applyCommands(id, commands.length);
    }
    if (this.bodies.get(id)?.isDynamic() !== (owner === "host")) this.forget(id);
    const body = this.bodies.get(id) ?? this.add(thing);
    if (body.isDynamic()) return;
    const [x, y] = kind === "player" ? values.place : values.position;
    body.setNextKinematicTranslation({ x, y });
    body.setNextKinematicRotation(values.rotation);
  }

  private add({ id, kind, owner, values }: Thing): RAPIER.RigidBody {
    const { RigidBodyDesc, ColliderDesc } = RAPIER;
    const [x, y] = kind === "player" ? values.place : values.position;
    const body = this.world.createRigidBody(
      (owner === "host" ? RigidBodyDesc.dynamic() : RigidBodyDesc.kinematicPositionBased())
        .setTranslation(x, y).setRotation(values.rotation).setLinvel(...values.velocity).setAngvel(values.spin)
        .setLinearDamping(2).setAngularDamping(2));
    const half = CRATE_SIDE / 2;
    this.world.createCollider(kind === "player" ? ColliderDesc.ball(RADIUS) : ColliderDesc.cuboid(half, half), body);
    this.bodies.set(id, body);
    return body;
  }

  private forget(id: number): void {
    const body = this.bodies.get(id);
    if (body) this.world.removeRigidBody(body);
    this.bodies.delete(id);
  }

  private publish(id: number, body: RAPIER.RigidBody): void {
    const [at, velocity] = [body.translation(), body.linvel()];
    this.yard.set(id, {
      position: [clamp(at.x, REACH_X), clamp(at.y, REACH_Y)],
      rotation: body.rotation(),
      velocity: [clamp(velocity.x, SPEED_MAX), clamp(velocity.y, SPEED_MAX)],
      spin: clamp(body.angvel(), SPEED_MAX),
    });
  }
}
