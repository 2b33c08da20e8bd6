/** Sends requests, matches the replies from one stream to them, and tries again where that is safe. */

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isConnected, lacksRights, type RedisClient, send, StreamReader, within } from "./redis.js";

/** Those of the Redis API, and `forbidden` if Redis itself refuses the user. */
export type FleetErrorCode =
  | "invalid_request" | "not_found" | "conflict" | "room_full" | "wrong_state" | "no_capacity" | "unavailable"
  | "internal" | "forbidden";

export class FleetError extends Error {
  override readonly name = "FleetError";

  constructor(readonly code: FleetErrorCode, message: string) {
    super(message);
  }
}

type Reply = { request_id?: string }
  & ({ ok: true } | { ok: false; error: FleetErrorCode | "deadline_exceeded"; message: string });

/** Longer than a node holds a request. */
const ATTEMPT_MS = 3000;
const PAUSE_MS = 200;
const REQUEST_BYTES_MAX = 2 * 1024 * 1024;
const REQUEST_ID = /^[^\p{Cc}]+$/u;
const REQUEST_ID_BYTES_MAX = 128;

/** A node can't tell where to send its refusal of a request that it can't read. */
function encode(request: { request_id: string }): string {
  const json = JSON.stringify(request, (field, value: unknown) => {
    if (typeof value !== "string" || !/\p{Surrogate}/u.test(value)) return value;
    throw new FleetError("invalid_request", `${field}: a character was cut in half, perhaps by shortening a name`);
  });
  if (!REQUEST_ID.test(request.request_id) || Buffer.byteLength(request.request_id) > REQUEST_ID_BYTES_MAX) {
    throw new FleetError("invalid_request", `request_id: give 1 to ${REQUEST_ID_BYTES_MAX} bytes on one line`);
  }
  if (Buffer.byteLength(json) > REQUEST_BYTES_MAX) {
    throw new FleetError("invalid_request", `the request is more than ${REQUEST_BYTES_MAX} bytes; send less`);
  }
  return json;
}

export class Requester {
  private readonly replyKey: string;
  private readonly replies: StreamReader;
  /** By request_id. */
  private readonly waiting = new Map<string, Set<(reply: Reply) => void>>();
  private isReading = false;
  private isClosed = false;

  constructor(
    private readonly client: RedisClient, private readonly prefix: string, private readonly timeoutMs: number,
  ) {
    this.replyKey = `${prefix}replies:${randomUUID()}`;
    this.replies = new StreamReader(client, this.replyKey);
  }

  /** Every attempt has the same request_id, so it acts once, and a deadline, so it never acts late. */
  async request(op: string, fields: { request_id?: string }): Promise<unknown> {
    const { request_id = randomUUID() } = fields;
    const giveUpAt = performance.now() + this.timeoutMs;
    for (;;) {
      if (this.isClosed) throw new FleetError("unavailable", "this Fleet has been disconnected");
      const waitMs = Math.ceil(Math.max(PAUSE_MS, Math.min(ATTEMPT_MS, giveUpAt - performance.now())));
      const request = { ...fields, op, request_id, reply_to: this.replyKey, deadline_ms: waitMs };
      const reply = await this.attempt(request_id, encode(request), waitMs);
      if (reply.ok) return reply;
      if (reply.error !== "unavailable" && reply.error !== "deadline_exceeded") {
        throw new FleetError(reply.error, reply.message);
      }
      if (performance.now() + PAUSE_MS >= giveUpAt) throw new FleetError("unavailable", reply.message);
      await sleep(PAUSE_MS);
    }
  }

  close(): void {
    this.isClosed = true;
    this.replies.close();
    this.answerAll({ ok: false, error: "unavailable", message: "this Fleet has been disconnected" });
  }

  private async attempt(id: string, json: string, waitMs: number): Promise<Reply> {
    let answer: (reply: Reply) => void = () => {};
    const answered = new Promise<Reply>((resolve) => answer = resolve);
    const waiters = this.waiting.get(id) ?? new Set();
    this.waiting.set(id, waiters.add(answer));
    void this.readReplies();
    try {
      if (!isConnected(this.client)) throw new Error(`Redis is not connected: ${this.replies.problem ?? "no answer"}`);
      const added = send(this.client, "XADD", `${this.prefix}requests`, "*", "json", json);
      return await within(waitMs, added.then(() => answered),
        () => `no node answered ${this.prefix}requests; check that one runs, on this Redis and in this fleet`);
    } catch (error) {
      return { ok: false, error: lacksRights(error) ? "forbidden" : "unavailable", message: (error as Error).message };
    } finally {
      waiters.delete(answer);
      if (waiters.size === 0) this.waiting.delete(id);
    }
  }

  private answerAll(reply: Reply): void {
    for (const waiters of this.waiting.values()) for (const answer of waiters) answer(reply);
  }

  /** Replies hold tickets, so each is deleted once it is read. That also leaves no position to lose in a failover. */
  private async readReplies(): Promise<void> {
    if (this.isReading) return;
    this.isReading = true;
    const isOpen = () => !this.isClosed;
    while (this.waiting.size > 0 && isOpen()) {
      try {
        const entries = await this.replies.read("0");
        for (const { json } of entries) {
          const reply = JSON.parse(json) as Reply;
          for (const answer of this.waiting.get(reply.request_id ?? "") ?? []) answer(reply);
        }
        if (isOpen()) await this.replies.remove(entries);
      } catch (error) {
        // Not `forbidden`, since the requests may have acted.
        if (lacksRights(error)) this.answerAll({ ok: false, error: "unavailable", message: (error as Error).message });
        await sleep(PAUSE_MS);
      }
    }
    this.isReading = false;
  }
}
