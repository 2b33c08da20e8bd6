export type Status = "joining" | "catchingUp" | "live" | "reconnecting" | "closed";

export interface Stats {
  rttMs: number;
  jitterMs: number;
  /** Recent, from 0 to 1. */
  lossUp: number;
  lossDown: number;
  /** The next that the game will be given. */
  nextFrame: number;
  /** The next that the relay will seal, as last heard. */
  relayFrame: number;
  /** Of catching up, from 0 to 1. */
  progress: number;
  /** The first frame that an input sent now can make. */
  inputFrame: number;
  /** Frames to add to the newest one that the game was given, to be safely on time. */
  inputDelay: number;
  /** Not yet acknowledged. */
  inputsQueued: number;
  reconnects: number;
  /** Silences that lasted 100 ms longer than the relay's pace explains, and that time in all. */
  stalls: number;
  stalledMs: number;
  /** 1, and higher each time that the room has moved to another relay. */
  epoch: number;
  datagramsSent: number;
  datagramsReceived: number;
  bytesSent: number;
  bytesReceived: number;
}
