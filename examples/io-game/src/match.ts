// The game in a room. Its session does the netcode, and this keeps what is not part of the world.
// The page and the bots both play through it.
import { decodeText, Session, StateHash, type ConfirmedFrame, type Room } from "tickrelay";
import { Comets, type Player } from "./simulation/game.js";

export const HASH_INTERVAL = 15;

export class Match extends Comets {
  readonly session: Session;
  checked?: { frame: number; hash: bigint };
  desyncs = 0;
  private readonly names = new Map<number, string>();

  constructor(readonly room: Room, player: Player, maxPrediction: number) {
    super(player);
    this.session = new Session(room, this, { maxPrediction });
  }

  nameOf(seat: number): string {
    return this.names.get(seat) ?? "";
  }

  confirm({ number, entries }: ConfirmedFrame): void {
    for (const entry of entries) {
      if (entry.type === "seat") this.names.set(entry.seat, decodeText(entry.metadata));
      if (entry.type === "desync") this.desyncs++;
    }
    if (number % HASH_INTERVAL === 0) {
      this.checked = { frame: number, hash: new StateHash().bytes(this.session.confirmedState).value() };
    }
  }
}
