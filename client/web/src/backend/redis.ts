/** The little that this package needs of node-redis and of ioredis. */

interface NodeRedis {
  readonly isReady: boolean;
  sendCommand(words: string[]): Promise<unknown>;
  duplicate(): NodeRedis;
  connect(): Promise<unknown>;
  disconnect(): Promise<unknown>;
  on(event: "error" | "connect" | "reconnecting", listener: (error: Error) => void): unknown;
}

interface IoRedis {
  readonly status: string;
  call(command: string, ...words: string[]): Promise<unknown>;
  duplicate(): IoRedis;
  disconnect(): void;
  on(event: "error", listener: (error: Error) => void): unknown;
}

/** A client of node-redis, or of ioredis, whose Cluster and Sentinel clients will do too. */
export type RedisClient = NodeRedis | IoRedis;

export interface StreamEntry {
  id: string;
  json: string;
}

const BLOCK_MS = 1000;
/** A connection to a dead machine closes nothing. */
const SILENCE_MS = BLOCK_MS + 2000;
const ENTRIES_AT_ONCE = 512;

/** Rejects after `ms`, unless the promise has settled. */
export async function within<T>(ms: number, promise: Promise<T>, cause: () => string): Promise<T> {
  let timer;
  try {
    return await Promise.race([promise, new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error(cause())), ms);
    })]);
  } finally {
    clearTimeout(timer);
  }
}

export function send(client: RedisClient, command: string, ...words: string[]): Promise<unknown> {
  return "call" in client ? client.call(command, ...words) : client.sendCommand([command, ...words]);
}

/** Otherwise the client would queue a command, and send it when nobody waits for it any more. */
export function isConnected(client: RedisClient): boolean {
  return "call" in client ? ["ready", "wait"].includes(client.status) : client.isReady;
}

/** Connects in the background, and gives the function that disconnects. */
export function connect(client: RedisClient): () => void {
  if ("call" in client) return () => client.disconnect();
  // node-redis would leak a socket that is still opening, so that is waited for.
  let [isOpening, isWanted] = [true, true];
  const closeIfDue = () => void Promise.resolve()
    .then(() => isOpening || isWanted || client.disconnect())
    .catch(() => {}); // it was closed already
  for (const event of ["error", "connect", "reconnecting"] as const) {
    client.on(event, () => {
      isOpening = event === "reconnecting";
      closeIfDue();
    });
  }
  client.connect().catch(() => {}); // commands fail with the cause
  return () => {
    isWanted = false;
    closeIfDue();
  };
}

/** Reads a stream on a connection of its own, since the read blocks. It makes a new one after a failure. */
export class StreamReader {
  /** Why it could not connect, if it could not. */
  problem: string | undefined;
  private connection: { client: RedisClient; disconnect: () => void } | undefined;

  constructor(private readonly client: RedisClient, private readonly key: string) {}

  /** Gives none if none comes within a second. */
  async read(after: string): Promise<StreamEntry[]> {
    const reply = await this.send("XREAD", "COUNT", `${ENTRIES_AT_ONCE}`, "BLOCK", `${BLOCK_MS}`,
      "STREAMS", this.key, after);
    // The streams are a list of pairs in RESP2, and a map in RESP3.
    const stream: unknown = Array.isArray(reply) ? reply.flat().at(-1) : Object.values(reply ?? {})[0];
    return ((stream ?? []) as [string, string[]][])
      .map(([id, fields]) => ({ id, json: fields[fields.indexOf("json") + 1] }));
  }

  async remove(entries: StreamEntry[]): Promise<void> {
    if (entries.length > 0) await this.send("XDEL", this.key, ...entries.map(({ id }) => id));
  }

  close(): void {
    this.connection?.disconnect();
    this.connection = undefined;
  }

  private async send(command: string, ...words: string[]): Promise<unknown> {
    try {
      this.connection ??= this.open();
      const reply = await within(SILENCE_MS, send(this.connection.client, command, ...words),
        () => this.problem ?? "Redis does not answer");
      this.problem = undefined;
      return reply;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  private open() {
    const client = this.client.duplicate();
    client.on("error", (error) => this.problem = error.message);
    return { client, disconnect: connect(client) };
  }
}

/** Such a refusal does not pass by itself. */
export function lacksRights(error: unknown): boolean {
  return /^(NOPERM|NOAUTH|WRONGPASS)/.test((error as Error).message);
}
