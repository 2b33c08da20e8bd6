// Particles. Each client makes up its own, and the simulation never hears of them.
import type { Spot } from "./motion.js";
import { glow, type Pen } from "./paint.js";

const SPARKS_MAX = 500;

interface Spark extends Spot {
  velocity: Spot;
  colour: number;
  radius: number;
  life: number;
  age: number;
}

export class Sparks {
  private sparks: Spark[] = [];

  scatter(from: Spot, colour: number, speed: number): void {
    const [angle, pace] = [Math.random() * 2 * Math.PI, Math.random() * speed];
    const velocity = { x: Math.cos(angle) * pace, y: Math.sin(angle) * pace };
    this.add({ ...from, velocity, colour, radius: 8 + 14 * Math.random(), life: 0.7, age: 0 });
  }

  pull(from: Spot, to: Spot, colour: number): void {
    const life = 0.18;
    const velocity = { x: (to.x - from.x) / life, y: (to.y - from.y) / life };
    this.add({ ...from, velocity, colour, radius: 20, life, age: 0 });
  }

  draw(pen: Pen, seconds: number): void {
    this.sparks = this.sparks.filter((spark) => (spark.age += seconds) < spark.life);
    for (const spark of this.sparks) {
      spark.x += spark.velocity.x * seconds;
      spark.y += spark.velocity.y * seconds;
      glow(pen, spark, spark.radius * (1 - spark.age / spark.life), spark.colour);
    }
  }

  private add(spark: Spark): void {
    if (this.sparks.length < SPARKS_MAX) this.sparks.push(spark);
  }
}
