// Serves the page, and the lobby at /lobby.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { connectFleet } from "tickrelay/backend";
import { Lobby } from "tickrelay/lobby";
import { LOBBY } from "./lobby.js";

const { HOST = "127.0.0.1", PORT = "8080" } = process.env;

const FILES = new Map([
  ["/", { path: "../public/index.html", type: "text/html" }],
  ["/style.css", { path: "../public/style.css", type: "text/css" }],
  ["/page.js", { path: "page.js", type: "text/javascript" }],
]);

function quit({ message }: { message: string }): never {
  console.error(`comets: ${message}`);
  process.exit(1);
}

function serve(): void {
  if (!/^[1-9]\d{0,4}$/.test(PORT)) quit({ message: `PORT is "${PORT}", and must be a positive number` });
  const lobby = new Lobby(connectFleet(), LOBBY);
  createServer((request, response) => {
    const [path] = (request.url ?? "").split("?", 1);
    if (path === "/lobby") { lobby.listener(request, response); return; }
    const file = FILES.get(path);
    if (!file) return void response.writeHead(404).end("There is no such page.");
    const headers = { "Content-Type": `${file.type}; charset=utf-8`, "Cache-Control": "no-store" };
    readFile(new URL(file.path, import.meta.url)).then((body) => response.writeHead(200, headers).end(body), quit);
  })
    .on("error", quit)
    .listen(Number(PORT), HOST, () => console.log(`Serving http://${HOST}:${PORT}/`));
}

try {
  serve();
} catch (error) {
  quit(error as Error);
}
