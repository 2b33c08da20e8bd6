/** Prints how many rollbacks the game came through, and how far its crates were pushed. */

import { Session } from "tickrelay";
import { Crates } from "./game.js";

const game = await Crates.create();
const places = () => game.bodies.slice(2).map((crate) => crate.translation().x);
const before = places();
const session = new Session(undefined, game, { syncTest: true, maxPrediction: 4 });
for (let frame = 0; frame < 300; frame++) session.playLocal(2);
const farthest = Math.max(...places().map((x, i) => Math.abs(x - before[i])));
console.log(JSON.stringify({ rollbacks: session.info.rollbacks, farthest }));
