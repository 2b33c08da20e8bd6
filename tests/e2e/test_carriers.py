"""Each client takes the best carrier that works, changes in mid-match, and says why none does."""

import signal

from harness import wait_until
from harness.browser import Browser, start_firefox
from harness.gateway import udp_blocked
from harness.pages import Pages
from harness.web_player import WebPlayer, send_all
from specification import wire


def wait_for_hashes(fleet, count):
    def named():
        ticket = fleet.create("probe", ["ann"])["ann"]
        fleet.ask("close", room="probe")
        wait_until(lambda: not fleet.request("get", room="probe")["ok"], "its end")
        return len(wire.read_ticket(ticket).certificate_hashes) == count
    wait_until(named, "tickets with the gateways' certificates")


def test_browsers_and_c_play_through_a_drain_a_crash_and_a_cut_of_udp(fleet):
    def play_on(web_carrier, c_carrier, epoch):
        for name in "chromium", "firefox":
            before = pages.wait(name, lambda now: (now["carrier"], now["epoch"], now["status"]) == (
                web_carrier, epoch, "live"), f"{web_carrier} in epoch {epoch}")
            assert "error" not in before
            after = pages.wait(name, lambda now: now["confirmed"] > before["confirmed"] + 30)
            assert after["isInOrder"] and after["carrier"] == web_carrier
        wait_until(lambda: native.carrier() == c_carrier, c_carrier)
        sent.append(str(len(sent)).encode().ljust(1024))
        assert native.send(sent[-1]) == "ok"
        native.wait_entry("input", data=sent[-1])

    def owner():
        name = fleet.ask("get", room="m")["node"]
        return next(node for node in fleet.nodes if node.name == name)

    gateways = [fleet.add_gateway(fleet.add_node("socket"), threads=2) for _ in range(3)]
    wait_for_hashes(fleet, 2)
    tickets = fleet.create("m", ["chromium", "firefox", "c"], tick_hz=30, start_timeout_ms=90000)
    pages, sent = Pages(fleet), []
    start_firefox(fleet, pages.url(name="firefox", ticket=tickets["firefox"]))
    fleet.enter_context(Browser()).get(pages.url(name="chromium", ticket=tickets["chromium"]))
    native = fleet.player(tickets["c"])
    play_on("webtransport", "udp", 1)

    fleet.cli("drain", node=owner())
    play_on("webtransport", "udp", 2)
    wait_until(lambda: fleet.ask("get", room="m")["standby"], "a standby")
    play_on("webtransport", "udp", 2)
    owner().dataplane.kill()
    play_on("webtransport", "udp", 3)

    with udp_blocked(fleet, gateways):
        play_on("websocket", "tcp", 3)
        assert native.info().stalls and pages.wait("chromium")["stalls"]
    play_on("webtransport", "udp", 3)
    wait_until(lambda: sum(gateway.status()["connections"] for gateway in gateways) == 2,
               "the WebSockets to close")
    assert [entry.data for entry in native.entries("input", seat=2)] == sent
    earlier, later = sorted((pages.wait(name)["hashes"] for name in ("chromium", "firefox")),
                            key=len)
    assert len(earlier) > 5 and earlier.items() <= later.items() and not native.entries("left")


def test_a_webtransport_session_outlives_the_loss_of_a_whole_congestion_window(fleet):
    def play_on():
        for name in tickets:
            before = pages.wait(name, lambda now: now.get("status") == "live", "live")
            pages.wait(name, lambda now: now["confirmed"] > before["confirmed"] + 60)

    gateway = fleet.add_gateway(fleet.add_node("socket"))
    wait_for_hashes(fleet, 1)
    tickets = fleet.create("m", ["chromium", "firefox"], tick_hz=60, start_timeout_ms=90000)
    pages = Pages(fleet)
    urls = {name: pages.url(name=name, ticket=ticket, carrier="webtransport", input_bytes=500)
            for name, ticket in tickets.items()}
    start_firefox(fleet, urls["firefox"])
    fleet.enter_context(Browser()).get(urls["chromium"])
    play_on()

    before = gateway.status()
    with udp_blocked(fleet, [gateway]):
        gateway.wait_status(
            lambda now: now["drops"]["slow_reader"] > before["drops"]["slow_reader"] + 20)
    play_on()
    assert gateway.status()["sessions"] == before["sessions"]


def test_an_ordinary_certificate_serves_both_carriers_and_refusals_are_explained(fleet):
    def outcome(name, carrier, **query):
        browser.get(pages.url(name=name, ticket=ticket, carrier=carrier, **query))
        return pages.wait(name)

    node, pages = fleet.add_node("socket"), Pages(fleet)
    gateway = fleet.add_gateway(node, tls=True, origins=pages.origin)
    ticket = fleet.create("m", ["ann"])["ann"]
    assert not wire.read_ticket(ticket).certificate_hashes
    browser = fleet.enter_context(Browser(trusted=gateway.certificate))
    for carrier in "webtransport", "websocket":
        assert outcome(carrier, carrier, timeout_ms=5000).get("carrier") == carrier

    for carrier in "webtransport", "websocket":
        browser.get(pages.url(name=f"stranger-{carrier}", ticket=ticket, carrier=carrier,
                              timeout_ms=1000).replace("127.0.0.1", "localhost"))
        assert "refuses: this page's origin" in pages.wait(f"stranger-{carrier}")["error"]
    assert gateway.daemon.log().count("from the site http://localhost") == 1

    gateway.daemon.stop()
    node.configure({"gateway": {"max_per_address": 1}})
    gateway.start()
    fleet.enter_context(gateway.connect())
    for carrier in "webtransport", "websocket":
        assert "refuses: too many connections from this address" in outcome(
            f"crowded-{carrier}", carrier, timeout_ms=1000)["error"]
    assert "max_per_address" in gateway.daemon.log()


def test_without_udp_the_native_clients_join_through_a_gateway_that_has_tls(fleet):
    gateway = fleet.add_gateway(fleet.add_node("socket"), tls=True)
    tickets = fleet.create("m", ["c", "node"], tick_hz=60)
    with udp_blocked(fleet, [gateway]):
        native = fleet.player(tickets["c"])
        node = WebPlayer(fleet, tickets["node"], trusted=gateway.certificate)
        sent = send_all(node, "large", 30, 1024)
        wait_until(lambda: [entry.data.decode() for entry in native.entries("input")] == sent)
        assert (native.carrier(), node.ask("carrier")) == ("tcp", "websocket")
    wait_until(lambda: (native.carrier(), node.ask("carrier")) == ("udp", "udp"), "UDP again")


def test_bots_change_to_tcp_and_back(fleet):
    node = fleet.add_node("socket")
    gateway = fleet.add_gateway(node)
    bots = fleet.start_bots(players=2, seconds=5)
    node.wait_status(lambda status: status["totals"]["inputs"])
    with udp_blocked(fleet, [gateway]):
        gateway.wait_status(lambda status: status["connections"] == 2)
        before = node.total("inputs")
        node.wait_status(lambda status: status["totals"]["inputs"] > before + 10)
    assert not bots.verdict()["inputs_lost"]


def test_a_frozen_gateway_keeps_no_native_client_from_the_other(fleet):
    gateways = [fleet.add_gateway(fleet.add_node("socket")) for _ in range(2)]
    wait_for_hashes(fleet, 2)
    tickets = fleet.create("m", ["c", "node"], tick_hz=60)
    first = next(one for one in gateways if one.url == wire.read_ticket(tickets["c"]).gateways[0])
    first.daemon.signal(signal.SIGSTOP)
    with udp_blocked(fleet, gateways):
        native, node = fleet.player(tickets["c"]), WebPlayer(fleet, tickets["node"])
        native.wait_frame(0)
        assert (native.carrier(), node.ask("carrier")) == ("tcp", "websocket")


def test_the_wechat_transport_changes_both_ways_on_a_stand_in(fleet):
    gateway = fleet.add_gateway(fleet.add_node("socket"))
    ann = WebPlayer(fleet, fleet.create("m", ["ann"], tick_hz=60)["ann"], via="wechat")
    ann.wait_frame(5)
    with udp_blocked(fleet, [gateway]):
        sent = send_all(ann, "move", 20)
        wait_until(lambda: ann.inputs(0) == sent and ann.ask("carrier") == "websocket")
    wait_until(lambda: ann.ask("carrier") == "udp", "UDP again")
    ann.play_on(5)


def test_a_client_that_cannot_get_through_names_the_cause(fleet):
    def problems():
        native = fleet.player(ticket, join_timeout_ms=1200)
        node = WebPlayer(fleet, ticket, timeoutMs=1200).greeting
        assert (native.wait_event("closed").reason, node["code"]) == ("unreachable",) * 2
        return native.problem(), node["message"]

    node = fleet.add_node("socket")
    ticket = fleet.create("alone", ["ann"])["ann"]
    with udp_blocked(fleet, []):
        assert all("blocks UDP" in text for text in problems())
    gateway = fleet.add_gateway(node, start=False, max_per_address=1)
    ticket = fleet.create("m", ["ann"])["ann"]
    with udp_blocked(fleet, [gateway]):
        for text in problems():
            assert "UDP" in text and "is down, or cannot be reached" in text
        gateway.start()
        fleet.enter_context(gateway.connect())
        for text in problems():
            assert "too many connections from this address" in text
