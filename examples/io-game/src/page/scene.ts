// The picture: a camera that follows the player's comet, and all that it sees.
import { fixed } from "tickrelay";
import type { Match } from "../match.js";
import type { Input } from "../simulation/input.js";
import type { Happening } from "../simulation/rules.js";
import { ARENA_RADIUS, cometOf, type World } from "../simulation/world.js";
import { drawComet, drawName } from "./comet.js";
import { between, poseOf, toSpot, type Pose, type Spot } from "./motion.js";
import { colourOf, disc, glow, penFor, type Pen } from "./paint.js";
import { drawArena, drawSky } from "./sky.js";
import { Sparks } from "./sparks.js";

/** In world units, so that a large screen sees no more than a small one. */
const VIEW_DIAGONAL = 1500;
const CAMERA_PULL_PER_S = 9;
const IDLE_DRIFT_PER_S = 60;

export class Scene {
  private readonly pen: Pen;
  private readonly radar: Pen;
  private readonly sparks = new Sparks();
  private camera: Spot = { x: 0, y: 0 };
  private clock = 0;

  constructor(arena: HTMLCanvasElement, radar: HTMLCanvasElement) {
    this.pen = penFor(arena);
    this.radar = penFor(radar);
  }

  record(world: World, happenings: Happening[]): void {
    for (const happening of happenings) {
      if (happening.type === "burst") {
        for (const point of happening.tail) this.sparks.scatter(toSpot(point), happening.seat, 240);
      } else {
        const head = cometOf(world, happening.seat)?.tail[0];
        if (head) this.sparks.pull(toSpot(happening.dust), toSpot(head), happening.dust.colour);
      }
    }
  }

  /** Without a match, only the sky. */
  draw(seconds: number, input: Input, match?: Match): void {
    this.clock += seconds;
    this.fitScreen();
    if (!match) {
      drawSky(this.pen, { x: this.clock * IDLE_DRIFT_PER_S, y: 0 }, innerWidth, innerHeight);
      return;
    }
    const { fraction } = match.session.info;
    const poses = match.world.comets.filter(({ tail }) => tail.length > 1)
      .map((comet) => poseOf(comet, fraction, comet.seat === match.room.seat ? input : undefined));
    const head = poses.find(({ seat }) => seat === match.room.seat)?.tail[0] ?? this.camera;
    this.camera = between(this.camera, head, 1 - Math.exp(-seconds * CAMERA_PULL_PER_S));
    drawSky(this.pen, this.camera, innerWidth, innerHeight);

    const zoom = Math.hypot(innerWidth, innerHeight) / VIEW_DIAGONAL;
    this.pen.translate(innerWidth / 2, innerHeight / 2);
    this.pen.scale(zoom, zoom);
    this.pen.translate(-this.camera.x, -this.camera.y);
    const inView = ({ x, y }: Spot) =>
      Math.abs(x - this.camera.x) < innerWidth / 2 / zoom + 100 &&
      Math.abs(y - this.camera.y) < innerHeight / 2 / zoom + 100;

    const seen = poses.filter(({ tail }) => tail.some(inView));
    drawArena(this.pen);
    this.drawDust(match.world, inView);
    this.drawSparks(seen, seconds);
    for (const pose of seen) drawComet(this.pen, pose);
    for (const pose of seen) drawName(this.pen, pose, match.nameOf(pose.seat), zoom);
    this.drawRadar(poses, match.room.seat);
  }

  private fitScreen(): void {
    const { canvas } = this.pen;
    const density = Math.min(devicePixelRatio, 2);
    const [width, height] = [Math.round(innerWidth * density), Math.round(innerHeight * density)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.pen.setTransform(density, 0, 0, density, 0, 0);
  }

  private drawDust(world: World, inView: (spot: Spot) => boolean): void {
    for (const dust of world.dust) {
      const spot = toSpot(dust);
      const twinkle = 1 + 0.15 * Math.sin(4 * this.clock + spot.x);
      if (inView(spot)) glow(this.pen, spot, (8 + 13 * Math.sqrt(dust.mass)) * twinkle, dust.colour);
    }
  }

  private drawSparks(poses: Pose[], seconds: number): void {
    for (const { seat, tail, boosting } of poses) {
      const from = tail[Math.floor(Math.random() * tail.length)];
      if (Math.random() < seconds * (boosting ? 90 : 20)) this.sparks.scatter(from, seat, 90);
    }
    this.sparks.draw(this.pen, seconds);
  }

  private drawRadar(poses: Pose[], mySeat: number): void {
    const pen = this.radar;
    const middle = pen.canvas.width / 2;
    const scale = (0.9 * middle) / fixed.toNumber(ARENA_RADIUS);
    pen.resetTransform();
    pen.clearRect(0, 0, 2 * middle, 2 * middle);
    pen.setTransform(scale, 0, 0, scale, middle, middle);
    pen.lineWidth = 4 / scale;
    for (const { seat, tail } of poses) {
      pen.strokeStyle = colourOf(seat);
      pen.beginPath();
      for (const { x, y } of tail) pen.lineTo(x, y);
      pen.stroke();
      if (seat === mySeat) disc(pen, tail[0], 7 / scale, "#fff");
    }
  }
}
