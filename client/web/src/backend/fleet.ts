/** A fleet of relays, as a game's backend sees it through Redis. */

import { type EventOptions, follow, type PositionedEvent } from "./events.js";
import { lacksRights, type RedisClient, send, StreamReader, within } from "./redis.js";
import type {
  CreateReply, DrainReply, FindReply, ListReply, NodesReply, RoomDetails, RoomReply, TicketReply,
} from "./replies.js";
import { FleetError, Requester } from "./requester.js";
import type {
  CreateRequest, DrainRequest, FindRequest, JoinRequest, ListRequest, NodeRequest, PlayerRequest, RoomRequest,
  TicketRequest,
} from "./requests.js";

export interface FleetOptions {
  /** The relays' `[redis] fleet`. */
  name?: string;
  /** For a request, with its retries. The default is 10,000. */
  timeoutMs?: number;
}

/** Each request rejects with a `FleetError` if it is refused. Only after `unavailable` may it have acted. */
export class Fleet {
  /** Of the fleet's keys. */
  readonly prefix: string;
  private readonly timeoutMs: number;
  private readonly requester: Requester;
  private readonly disconnected = new AbortController();

  /** It sends on `redis`, and waits for all replies on one duplicate of it. */
  constructor(protected readonly redis: RedisClient, { name = "tickrelay", timeoutMs = 10_000 }: FleetOptions = {}) {
    this.prefix = `{${name}}:`;
    this.timeoutMs = timeoutMs;
    this.requester = new Requester(redis, this.prefix, timeoutMs);
  }

  create(request: CreateRequest): Promise<CreateReply> {
    return this.request("create", request);
  }

  join(request: JoinRequest): Promise<TicketReply> {
    return this.request("join", request);
  }

  ticket(request: TicketRequest): Promise<TicketReply> {
    return this.request("ticket", request);
  }

  get(request: RoomRequest): Promise<RoomDetails> {
    return this.request("get", request);
  }

  list(request: ListRequest = {}): Promise<ListReply> {
    return this.request("list", request);
  }

  find(request: FindRequest): Promise<FindReply> {
    return this.request("find", request);
  }

  kick(request: PlayerRequest): Promise<RoomReply> {
    return this.request("kick", request);
  }

  start(request: RoomRequest): Promise<RoomReply> {
    return this.request("start", request);
  }

  pause(request: RoomRequest): Promise<RoomReply> {
    return this.request("pause", request);
  }

  resume(request: RoomRequest): Promise<RoomReply> {
    return this.request("resume", request);
  }

  close(request: RoomRequest): Promise<RoomReply> {
    return this.request("close", request);
  }

  nodes(): Promise<NodesReply> {
    return this.request("nodes", {});
  }

  drain(request: DrainRequest): Promise<DrainReply> {
    return this.request("drain", request);
  }

  undrain(request: NodeRequest): Promise<DrainReply> {
    return this.request("undrain", request);
  }

  /** Of the newest event. Take it before a `create`, so as to miss none of that room's. */
  async cursor(): Promise<string> {
    const newest = await this.command("XREVRANGE", `${this.prefix}events`, "+", "-", "COUNT", "1") as [string][];
    return newest.at(0)?.[0] ?? "0";
  }

  /** Each loop over them has a connection of its own. */
  async *events({ after, signal }: EventOptions = {}): AsyncGenerator<PositionedEvent> {
    const reader = new StreamReader(this.redis, `${this.prefix}events`);
    try {
      yield* follow(reader, after ?? await this.cursor(), () => this.disconnected.signal.aborted || !!signal?.aborted);
    } finally {
      reader.close();
    }
  }

  /** One command of Redis's own, with the same timeout and errors. It is not tried again. */
  async command(command: string, ...words: string[]): Promise<unknown> {
    try {
      return await within(this.timeoutMs, send(this.redis, command, ...words), () => "Redis does not answer");
    } catch (error) {
      throw new FleetError(lacksRights(error) ? "forbidden" : "unavailable", (error as Error).message);
    }
  }

  /** Closes the connections that it made. A client that it was given stays open. */
  disconnect(): void {
    this.disconnected.abort();
    this.requester.close();
  }

  private request<Reply>(op: string, fields: object): Promise<Reply> {
    return this.requester.request(op, fields) as Promise<Reply>;
  }
}
