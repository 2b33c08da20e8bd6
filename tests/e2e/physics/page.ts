/** Plays with the ticket after the URL's #, and reports its browser, its state's hash and its rollbacks. */

import { join, Session, StateHash } from "tickrelay";
import { Crates } from "./game.js";

const LAST_FRAME = 240;

const room = await join(location.hash.slice(1), { manualReady: true });
const game = Object.assign(await Crates.create(), {
  confirm({ number }: { number: number }): void {
    if (number !== LAST_FRAME) return;
    room.reportResult(JSON.stringify({
      isFirefox: navigator.userAgent.includes("Firefox"),
      hash: new StateHash().bytes(session.confirmedState).value().toString(16),
      rollbacks: session.info.rollbacks,
    }));
  },
});
const session = new Session(room, game, { maxPrediction: 8 });
room.ready();
setInterval(() => session.update(), 16);
