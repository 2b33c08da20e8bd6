/** A gateway's link on WebTransport's datagrams, where a lost one holds up no other. */

import { TickrelayError } from "../wire/errors.js";
import { Pieces } from "../wire/pieces.js";
import { type GatewayLink, GatewayTransport, type LinkListener } from "./gateway.js";
import { defaultWebTransport } from "./platform.js";
import type { OpenTransport, TransportContext } from "./transport.js";

/** Browsers queue only one datagram each way unless told, which would cut every burst short. */
const QUEUED_MAX = { outgoing: 64, incoming: 1024 };
/** What congestion control holds back for longer is stale, and the client has repeated it. */
const OUTGOING_AGE_MS_MAX = 100;

interface DatagramSink {
  getWriter(): { write(datagram: Uint8Array): Promise<void> };
}

/** As much of the standard WebTransport as is needed. Its drafts differ in how a datagram is written. */
export interface WebTransportLike {
  readonly ready: Promise<void>;
  readonly closed: Promise<{ closeCode?: number; reason?: string }>;
  readonly datagrams: {
    readonly maxDatagramSize: number;
    readonly readable: { getReader(): { read(): Promise<{ value?: Uint8Array }> } };
    readonly writable: DatagramSink;
    createWritable?(): DatagramSink;
  };
  close(): void;
}

const ignore = () => undefined;

class WebTransportLink implements GatewayLink {
  private readonly pieces = new Pieces();
  private writer: ReturnType<DatagramSink["getWriter"]> | undefined;
  private unwritten = 0;

  constructor(private readonly session: WebTransportLike, private readonly listener: LinkListener) {
    session.closed.then(({ closeCode, reason }) => listener.closed(closeCode, reason), () => listener.closed());
    // Whatever ends the reading also settles `closed`.
    session.ready.then(() => this.read()).catch(ignore);
  }

  send(message: Uint8Array): void {
    if (!this.writer || this.unwritten >= QUEUED_MAX.outgoing) return;
    for (const piece of this.pieces.split(message, this.session.datagrams.maxDatagramSize)) {
      this.unwritten++;
      this.writer.write(piece).then(() => this.unwritten--, ignore);
    }
  }

  close(): void {
    this.session.close();
  }

  private async read(): Promise<void> {
    const datagrams = Object.assign(this.session.datagrams, {
      outgoingMaxAge: OUTGOING_AGE_MS_MAX,
      outgoingHighWaterMark: QUEUED_MAX.outgoing,
      outgoingMaxBufferedDatagrams: QUEUED_MAX.outgoing,
      incomingHighWaterMark: QUEUED_MAX.incoming,
      incomingMaxBufferedDatagrams: QUEUED_MAX.incoming,
    });
    const reader = datagrams.readable.getReader();
    this.writer = (datagrams.createWritable?.() ?? datagrams.writable).getWriter();
    this.listener.opened();
    for (let piece; (piece = (await reader.read()).value);) {
      const message = this.pieces.join(piece);
      if (message) this.listener.received(message);
    }
  }
}

/** Those with a certificate: an ordinary one, or one whose hash the ticket has. */
export function webTransportGateways({ gateways, certificateHashes }: TransportContext): string[] {
  return defaultWebTransport() ? gateways.filter((url) => url.startsWith("wss:") || certificateHashes?.[url]) : [];
}

/** WebTransport is on the UDP port with the number of the WebSocket's. */
function httpsUrlOf(url: string): string {
  const [, scheme, authority, rest] = /^(\w+):\/\/([^/?]*)(.*)$/.exec(url) ?? [];
  return `https://${authority}${scheme === "ws" && !/:\d+$/.test(authority) ? ":80" : ""}${rest}`;
}

export function webTransportTransport(): OpenTransport {
  return (context) => {
    const WebTransport = defaultWebTransport();
    if (!WebTransport) throw new TickrelayError("unsupported", "this platform or page has no WebTransport");
    return new GatewayTransport("webtransport", { ...context, gateways: webTransportGateways(context) }, (url, to) => {
      const hashes = context.certificateHashes?.[url]?.map((value) => ({ algorithm: "sha-256", value }));
      const options = { congestionControl: "low-latency", serverCertificateHashes: hashes };
      return new WebTransportLink(new WebTransport(httpsUrlOf(url), options), to);
    });
  };
}
