/** Runs a client on a transport and a clock. Arrivals drive it as well as timers, which a background tab slows. */

import type { Client } from "../core/client.js";
import type { RoomEvent } from "../base/events.js";
import { after, isPageHidden } from "./platform.js";
import type { OpenTransport, Transport } from "./transport.js";

/** Catching up yields this often, so that the page can draw. */
const SLICE_MS = 8;
const DATAGRAMS_A_TURN = 64;

export interface EventSink {
  /** What may be delivered now. */
  wants(): "nothing" | "allButFrames" | "all";
  /** An event that was delivered before it had a listener, and has one now. */
  nextDeferred(): RoomEvent | undefined;
  deliver(event: RoomEvent): void;
  /** Gives when to call it again. */
  serveSession(): number;
}

export class Driver {
  readonly transport: Transport;
  sink: EventSink | undefined;
  /** Settles when the first join has succeeded or failed. */
  readonly admitted: Promise<void>;
  private settle: { resolve(): void; reject(error: unknown): void } | undefined;
  private isTurnPending = false;
  private isTransportOpen = true;
  private sessionDueAt = Infinity;
  private timer: { at: number; cancel(): void } | undefined;

  constructor(readonly client: Client, open: OpenTransport, gateways: string[], readonly now: () => number) {
    this.admitted = new Promise((resolve, reject) => this.settle = { resolve, reject });
    this.transport = open({
      gateways,
      certificateHashes: client.ticket.certificateHashes,
      now,
      receive: (datagram) => {
        client.receive(datagram, now());
        this.wake();
      },
    });
    client.wake = () => this.wake();
    client.drawTime = now;
    client.isHidden = isPageHidden;
    this.wake();
  }

  /** By way of a promise, which no browser throttles, and which keeps listeners out of the game's own calls. */
  wake(): void {
    if (this.isTurnPending) return;
    this.isTurnPending = true;
    void Promise.resolve().then(() => this.turn());
  }

  private turn(): void {
    let isDrained = false;
    try {
      this.sessionDueAt = this.sink?.serveSession() ?? Infinity;
      isDrained = this.deliver();
      this.transmit();
      if (this.client.reason) isDrained = this.deliver();
    } catch (error) {
      if (!this.settle) throw error;
      this.settle.reject(error);
      this.client.disconnect();
      isDrained = true;
    } finally {
      this.isTurnPending = false;
      this.finishTurn(isDrained);
    }
  }

  /** False if events are left for the next turn. */
  private deliver(): boolean {
    for (const until = this.now() + SLICE_MS; this.now() < until;) {
      const wanted = this.sink?.wants() ?? "nothing";
      this.client.advance(this.now());
      if (wanted === "nothing") return true;
      const event = this.sink?.nextDeferred() ?? this.client.nextEvent(wanted === "all");
      if (!event) return true;
      this.sink?.deliver(event);
    }
    return false;
  }

  private transmit(): void {
    for (let count = 0; count < DATAGRAMS_A_TURN; count++) {
      const outgoing = this.client.transmit(this.now());
      if (!outgoing) return;
      this.transport.send(outgoing.datagram, outgoing.to);
    }
  }

  private finishTurn(isDrained: boolean): void {
    const { client } = this;
    if (client.status !== "joining") {
      this.settle?.resolve();
      this.settle = undefined;
    }
    if (client.reason && this.isTransportOpen) {
      this.isTransportOpen = false;
      this.transport.close();
    }
    this.setTimer(isDrained ? Math.min(client.deadline(this.sink?.wants() === "all"), this.sessionDueAt) : 0);
  }

  private setTimer(at: number): void {
    if (this.timer?.at === at) return;
    this.timer?.cancel();
    this.timer = undefined;
    if (at === Infinity) return;
    const cancel = after(Math.max(0, Math.ceil(at - this.now())), () => {
      this.timer = undefined;
      this.wake();
    });
    this.timer = { at, cancel };
  }
}
