// Serves the page, and answers POST /join?name=NAME with a ticket.
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage } from "node:http";
import { Fleet } from "./fleet.js";
import { findSeat } from "./rooms.js";

const {
  HOST = "127.0.0.1",
  PORT = "8080",
  ROOMS = "4",
  REDIS_URL = "redis://127.0.0.1:6379",
  TICKRELAY_FLEET = "tickrelay",
} = process.env;

const LONGEST_NAME = 24;
const FILES = new Map([
  ["/", { path: "../public/index.html", type: "text/html" }],
  ["/style.css", { path: "../public/style.css", type: "text/css" }],
  ["/page.js", { path: "page.js", type: "text/javascript" }],
]);

type Answer = [status: number, body: string, type?: string];

const fleet = new Fleet(REDIS_URL, TICKRELAY_FLEET);

async function join(name: string): Promise<Answer> {
  if (name === "" || name.length > LONGEST_NAME || /\p{Cc}/u.test(name)) {
    return [400, `A name is 1 to ${LONGEST_NAME} characters on one line.`];
  }
  const ticket = await findSeat(fleet, Number(ROOMS), name);
  return ticket ? [200, ticket] : [503, "Every room is full. Try again in a moment."];
}

async function answer(request: IncomingMessage): Promise<Answer> {
  const [path = "", query] = (request.url ?? "").split("?", 2);
  if (request.method === "POST" && path === "/join") {
    return join(new URLSearchParams(query).get("name")?.trim() ?? "");
  }
  const file = FILES.get(path);
  if (request.method !== "GET" || !file) return [404, "There is no such page."];
  return [200, await readFile(new URL(file.path, import.meta.url), "utf8"), file.type];
}

function failure(error: Error): Answer {
  console.error(`matchmaker: ${error.message}`);
  return [502, "The game's servers do not answer. Try again in a moment."];
}

function quit(message: string): never {
  console.error(`matchmaker: ${message}`);
  process.exit(1);
}

for (const [name, value] of Object.entries({ PORT, ROOMS })) {
  if (!/^[1-9]\d{0,4}$/.test(value)) quit(`${name} is "${value}", and must be a positive number`);
}
createServer((request, response) => {
  void answer(request)
    .catch(failure)
    .then(([status, body, type = "text/plain"]) => {
      const headers = { "Content-Type": `${type}; charset=utf-8`, "Cache-Control": "no-store" };
      response.writeHead(status, { ...headers, "X-Content-Type-Options": "nosniff" }).end(body);
    });
})
  .on("error", (error) => quit(error.message))
  .listen(Number(PORT), HOST, () => console.log(`Serving http://${HOST}:${PORT}/`));
