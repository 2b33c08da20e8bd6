// Requests to the relays, through Redis.
import { createClient } from "@redis/client";

const WAIT_S = 3;

export type Reply<T> = ({ ok: true } & T) | { ok: false; error: string; message: string };

export class Fleet {
  constructor(
    private readonly url: string,
    private readonly name: string,
  ) {}

  /** BLPOP holds its connection, so each request has its own. A busy game would pool them. */
  async request<T>(op: string, fields: object): Promise<Reply<T>> {
    const { protocol, pathname } = new URL(this.url);
    const socket = { reconnectStrategy: false, socketTimeout: 2000 * WAIT_S } as const;
    const redis = createClient(
      protocol === "unix:"
        ? { socket: { ...socket, path: decodeURIComponent(pathname), tls: false } }
        : { url: this.url, socket },
    );
    redis.on("error", () => {}); // the command in progress fails too
    try {
      await redis.connect();
      const json = JSON.stringify({ op, deadline_ms: 1000 * WAIT_S, ...fields });
      const entry = await redis.xAdd(`{${this.name}}:requests`, "*", { json });
      const popped = await redis.blPop(`{${this.name}}:reply:${entry}`, WAIT_S);
      if (!popped) throw new Error("no relay answered");
      return JSON.parse(popped.element) as Reply<T>;
    } finally {
      if (redis.isOpen) redis.destroy();
    }
  }
}
