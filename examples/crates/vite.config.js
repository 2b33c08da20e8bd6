import { lobby } from "tickrelay/vite";
import { schema, TICK_HZ } from "./src/schema.ts";

const crates = { mode: "state", max_players: 8, drop_in: true, tick_hz: TICK_HZ, host: true, schema };

export default { plugins: [lobby({ modes: { crates } })] };
