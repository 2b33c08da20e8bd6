/** The page's player on UDP: udp-player TICKET HOST REPORT_URL INPUT_BYTES. It reaches the relay at HOST. */

import { join, udpTransport } from "tickrelay/node";
import { Player } from "../../e2e/browser_player/player.js";

const [ticket, host, reportUrl, inputBytes] = process.argv.slice(-4);
const room = await join(ticket, {
  transport: (context) => {
    const udp = udpTransport()(context);
    return { carrier: "udp", send: (datagram, to) => udp.send(datagram, { ...to, host }), close: () => udp.close() };
  },
});
const player = new Player(room, Number(inputBytes));
setInterval(() => void fetch(reportUrl, { method: "POST", body: JSON.stringify(player.report()) }), 200);
