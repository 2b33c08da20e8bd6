/** A component for Cocos Creator 3.8. Copy it into `assets/`, since Creator compiles its decorators itself. */

import { _decorator, CCInteger, Component, sys } from "cc";
import { type Game, join, type JoinOptions, type Room, Session } from "tickrelay";
import { join as joinInWeChat } from "tickrelay/wechat";

const { ccclass, property } = _decorator;

/** Keeps a game's session going while its node lives. The node emits "room-closed" with the reason. */
@ccclass("TickrelayRoom")
export class TickrelayRoom extends Component {
  @property({ type: CCInteger, min: 0, max: 64, tooltip: "Frames that the game may run ahead. 0 is plain lockstep." })
  maxPrediction = 8;

  @property({ type: CCInteger, min: 0, max: 64, tooltip: "Frames between an input and its step." })
  inputDelay = 0;

  room: Room | undefined;
  session: Session | undefined;
  private joins = 0;

  /** Leaves any earlier room, but keeps the seat there. */
  async play(ticket: string, game: Game, options?: JoinOptions): Promise<Room> {
    this.disconnect();
    const { joins } = this;
    const room = await (sys.platform === sys.Platform.WECHAT_GAME ? joinInWeChat : join)(ticket, options);
    if (joins !== this.joins) {
      room.disconnect();
      return room;
    }
    this.room = room;
    this.session = new Session(room, game, { maxPrediction: this.maxPrediction, inputDelay: this.inputDelay });
    void room.closed.then((reason) => room === this.room && this.node.emit("room-closed", reason));
    return room;
  }

  protected override update(): void {
    this.session?.update();
  }

  protected override onDestroy(): void {
    this.disconnect();
  }

  private disconnect(): void {
    this.joins++;
    this.room?.disconnect();
    this.room = this.session = undefined;
  }
}
