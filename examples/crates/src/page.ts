/** One player: it predicts its own body, carries a crate, and simulates the rest while it is host. */
import { entityId, joinLobby, type Room } from "tickrelay";
import { Host, loadPhysics } from "./host.js";
import { CLOCK, schema, TICK_HZ, type Yard } from "./schema.js";
import { draw, type Figure, heldArrows, nameField, onKey, say } from "./screen.js";
import { ahead, type Pose, walk, walkAll } from "./walk.js";

const ARMS_LENGTH = 0.9;
const GRASP = 1;

class Player {
  private readonly yard: Yard;
  private host: Host | undefined;
  private tickedAt = 0;
  private steps: number | undefined;

  constructor(private readonly room: Room) {
    const yard = this.yard = room.entities.typed(schema.properties);
    room.on("synced", () => {
      const avatar = yard.get(yard.avatar) ?? yard.spawn(yard.avatar, { name: `Player ${room.seat + 1}` });
      nameField.value = avatar.values.name;
    });
    room.on("host", () => {
      this.host?.free();
      this.host = yard.isHost ? new Host(yard) : undefined;
    });
    room.on("tick", () => this.tick());
    nameField.oninput = () => this.pose && yard.set(yard.avatar, { name: nameField.value });
    onKey("Space", () => this.pickUpOrPutDown());
    onKey("KeyR", () => this.host?.resetCrates());
    onKey("KeyH", () => yard.resign());
  }

  /** Its own body is drawn a part of a tick further, so that a key shows in the very next frame. */
  figures(): Figure[] {
    const { yard, pose } = this;
    const own = pose && walk(pose, heldArrows(), Math.min(1, (performance.now() - this.tickedAt) * TICK_HZ / 1000));
    return Array.from(yard).flatMap(({ id, kind = "", owner, values }) => {
      const isOwn = owner === this.room.seat;
      const place = yard.interpolate(id, kind === "player" ? "place" : "position");
      const heading = yard.interpolate(id, kind === "player" ? "heading" : "rotation");
      if (kind === "clock" || !place || heading === undefined) return [];
      const predicted = isOwn && own && { ...own, place: ahead(own, kind === "crate" ? ARMS_LENGTH : 0) };
      return { kind, name: values.name, isOwn, place, heading, ...predicted };
    });
  }

  /** Call it once a second. */
  caption(): string {
    const { yard, steps: before } = this;
    const steps = this.steps = yard.get(CLOCK)?.values.steps;
    if (this.room.status === "reconnecting") return "Connection lost. Reconnecting…";
    if (yard.host === undefined || steps === undefined || before === undefined) return "Waiting for a host…";
    const name = yard.get(entityId(yard.host))?.values.name ?? "Somebody";
    return `${yard.isHost ? "You are" : `${name} is`} host, at ${steps - before} steps a second.`;
  }

  /** The host's newest answer, and then the commands that it has yet to apply. */
  private get pose(): Pose | undefined {
    const body = this.yard.get(this.yard.avatar);
    return body && walkAll(body.values, this.yard.commands(body.id));
  }

  private get crates() {
    return Array.from(this.yard).filter(({ kind }) => kind === "crate");
  }

  private get carried() {
    return this.crates.find(({ owner }) => owner === this.room.seat);
  }

  private tick(): void {
    const { yard } = this;
    const keys = heldArrows();
    this.tickedAt = performance.now();
    if (keys[0] !== 0 && yard.get(yard.avatar)) yard.addCommand(yard.avatar, keys);
    const { pose, carried } = this;
    if (pose && carried) yard.set(carried.id, { position: ahead(pose, ARMS_LENGTH), rotation: pose.heading });
    this.host?.step();
  }

  private pickUpOrPutDown(): void {
    const { yard, pose, carried } = this;
    if (carried) yard.give(carried.id, "host");
    if (carried || !pose) return;
    const [x, y] = ahead(pose, ARMS_LENGTH);
    const near = this.crates.find(({ owner, values: { position } }) =>
      owner === "host" && Math.hypot(position[0] - x, position[1] - y) < GRASP);
    if (near) yard.take(near.id);
  }
}

async function play(): Promise<void> {
  await loadPhysics();
  const { room } = await joinLobby();
  const player = new Player(room);
  function loop(): void {
    draw(player.figures());
    requestAnimationFrame(loop);
  }
  loop();
  const caption = setInterval(() => say(player.caption()), 1000);
  const reason = await room.closed;
  clearInterval(caption);
  say(`Closed: ${reason}. Reload to play again.`);
}

play().catch((error: unknown) => say(`${(error as Error).message} Reload to try again.`));
