export { Lobby, type LobbyOptions, type Player } from "./lobby.js";
export { Refusal } from "./request.js";
export type { Mode } from "./rooms.js";
export type { LobbyRequest } from "../wire/lobby.js";
