import { lobby } from "tickrelay/vite";

const coins = { max_players: 8, drop_in: true, tick_hz: 30, snapshot_kb: 16, snapshot_interval_ms: 1000 };

export default { plugins: [lobby({ modes: { coins } })] };
