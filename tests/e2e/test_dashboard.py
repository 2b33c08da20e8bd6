"""The page at /, in Chromium."""

import os
import signal
import socket

import pytest
from selenium.common.exceptions import JavascriptException

from harness import ROOT, run, wait_until
from harness.browser import Browser
from test_wire_bond import start_bond

ROOM_NAMES, PLAYER_NAMES = "#rooms td.name", "#seats td.name"


@pytest.fixture
def browser(private_network):
    with Browser() as started:
        yield started


def url_of(node):
    return f"http://127.0.0.1:{node.status_port}/"


def rows_of(browser, table):
    """By the text of their first cell."""
    rows = browser.read(f"{table} tr", "[...node.children].map((cell) => cell.textContent)")
    return {first: rest for first, *rest in rows}


def check_accessibility(browser):
    browser.execute_script((ROOT / "node_modules/axe-core/axe.min.js").read_text())
    for scheme in "light", "dark":
        browser.prefer(scheme)
        assert browser.execute_script("""
            const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"];
            const { violations } = await axe.run({ runOnly, preload: false });
            return violations.flatMap(({ id, nodes }) => nodes.map((node) => [id, node.html]));
            """) == []


def test_the_page_plots_bots_and_says_when_the_relay_is_away(fleet, browser):
    cores = min(len(os.sched_getaffinity(0)), 2)
    node = fleet.add_node(cores=cores)
    fleet.start_bots(rooms=4, players=5, seconds=60)
    browser.prefer("light")
    browser.get(url_of(node))
    browser.wait_texts("#state", ["ready"])
    wait_until(lambda: browser.read("#tiles .figure")[:2] == ["4", "20"], "rooms and players")
    browser.wait_texts("#seats td .good", ["connected"] * 5)
    assert browser.read("#cores td:nth-child(2)") == [str(port) for port in node.udp_ports]

    def cores_plotted_above_zero():
        chart = "[aria-label='Packets sent a second']"
        zero = max(browser.read(f"{chart} line", "node.y1.baseVal.value"))
        lines = browser.read(f"{chart} g", "[...node.lastChild.points].map((point) => point.y)")
        return sum(len(heights) >= 2 and heights[-1] < zero - 10 for heights in lines)
    wait_until(lambda: cores_plotted_above_zero() == cores, "a line for each core")

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for _ in range(7):
            sender.sendto(b"hello", (node.address, 9))
    wait_until(lambda: ["closed_port", "7"] in browser.read(
        "#drops tr", "[node.firstChild.textContent, node.lastChild.textContent]"), "the drops")

    def background():
        return browser.read("body", "getComputedStyle(node).backgroundColor")
    light = background()
    browser.prefer("dark")
    assert background() != light
    browser.find("#theme").click()
    assert background() == light

    requests = browser.execute_script("return performance.getEntriesByType('resource')")
    assert requests and all(request["name"].startswith(url_of(node)) for request in requests)
    assert browser.get_log("browser") == []

    check_accessibility(browser)

    def wait_unknown():
        browser.wait_texts("#tiles .figure", ["unknown"] * 6)
        wait_until(lambda: set(browser.read(".legend b")) == {"unknown"}, "gaps in the plots")
        assert not browser.read("#seats .good")
        assert rows_of(browser, "#port")["Link"][0] == "unknown"

    node.dataplane.signal(signal.SIGSTOP)
    wait_unknown()
    browser.wait_texts("#rooms td:nth-child(3)", ["unknown"] * 4)
    node.dataplane.signal(signal.SIGCONT)
    browser.wait_texts("#seats td .good", ["connected"] * 5)
    wait_until(lambda: min(browser.read(".chart g", "node.children.length")) >= 2, "broken lines")

    node.control.signal(signal.SIGSTOP)
    browser.wait_texts("#state", ["unreachable"])
    wait_unknown()
    assert "does not answer" in browser.read("#notice")[0]
    check_accessibility(browser)
    node.control.signal(signal.SIGCONT)
    node.dataplane.kill()
    browser.wait_texts("#state", ["no dataplane"])
    assert "start tickrelay-dataplane" in browser.read("#notice")[0]
    wait_unknown()


def test_behind_a_token_many_rooms_are_paged_and_names_stay_text(fleet, browser):
    node = fleet.add_node("socket", start=False)
    node.require_token()
    node.start()
    hostile = ["..", "<img src=x onerror=document.title=1>", "a&name=b#c+%2F?\"'\u202e界"]
    players = ["<script>document.title=1</script>", "</td><b>x", "__proto__"]
    for name in hostile:
        fleet.create(name, players)
    many = [f"m{number:02}" for number in range(40)]
    for name in many:
        fleet.create(name, ["ann"])

    browser.get(url_of(node))
    browser.wait_texts("#state", ["locked"])
    browser.find("#token").send_keys("wrong\n")
    browser.wait_texts("#notice", ["The relay refused that token."])
    browser.find("#token").send_keys(node.token + "\n")
    browser.wait_texts(ROOM_NAMES, hostile + many[:7])
    assert browser.read("#room-count") == ["43"] and node.token not in browser.current_url

    for row, name in reversed(list(enumerate(hostile, 2))):
        browser.execute_script(f"document.querySelector('#rooms tr:nth-child({row}) a').click()")
        browser.wait_texts("#room-name", [name])
        browser.wait_texts(PLAYER_NAMES, players)
    assert browser.title == "relay-1 · tickrelay"
    with pytest.raises(JavascriptException, match="TrustedHTML"):
        browser.execute_script("document.body.innerHTML = '<b>'")

    browser.find("#next").send_keys("\n")
    browser.wait_texts(ROOM_NAMES, many[7:17])
    browser.switch_to.active_element.send_keys("\n")
    browser.wait_texts(ROOM_NAMES, many[17:27])
    browser.find("#previous").click()
    browser.wait_texts(ROOM_NAMES, many[7:17])
    browser.find("#search").send_keys("M3")
    browser.wait_texts(ROOM_NAMES, many[30:])
    assert browser.read("#room-count") == ["10 of 43"] and browser.read("#room-name") == [".."]
    fleet.ask("close", room="..")
    reason = fleet.wait_event("closed")["reason"].replace("_", " ")
    browser.wait_texts("#seats td", [f"This room ended on relay-1: {reason}"])


def test_beyond_loopback_without_a_token_the_page_says_why_it_shows_no_rooms(fleet, browser):
    node = fleet.add_node("socket", settings={"status": {"listen": "0.0.0.0:8780"}})
    fleet.create("m", ["ann"])
    browser.get(url_of(node))
    wait_until(lambda: "set [status] token_file" in "".join(browser.read("#rooms td")), "why")
    assert browser.read("#state") == ["ready"] and browser.read("#tiles .figure")[0] == "1"


def test_a_refusal_is_in_the_relays_words_and_offers_the_sign_in(fleet, browser):
    node = fleet.add_node("socket")
    browser.get(f"http://relay.localhost:{node.status_port}/")
    browser.wait_texts("#state", ["locked"])
    assert browser.read("#notice")[0].startswith("Host: must be localhost")
    assert browser.read("#token")
    check_accessibility(browser)


def test_a_phone_on_a_slow_link_and_a_wrong_clock_finds_a_seat_and_follows_a_drain(fleet, browser):
    node = fleet.add_node("socket")
    room = "europe-west-ranked-" + "0" * 44 + "7"
    players = [f"p{seat}" for seat in range(249)] + ["Дмитрий"]
    fleet.create(room, players, mode="state", schema={"properties": [{"name": "hp", "type": "u8"}]})
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True})
    browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument",
                            {"source": "const now = Date.now; Date.now = () => now() + 86400e3;"})
    browser.set_network_conditions(latency=550, throughput=1 << 20)
    browser.get(url_of(node))
    browser.wait_texts(PLAYER_NAMES, players[:100])
    assert browser.read(ROOM_NAMES, "node.scrollWidth <= node.clientWidth") == [True]
    assert browser.read(ROOM_NAMES, "node.getBoundingClientRect().right < 360") == [True]
    assert browser.read("html", "node.scrollWidth") == [360]
    assert rows_of(browser, "#rooms")[room][-1].endswith("s")

    browser.find("#player").send_keys(" дмитрий \n")
    browser.wait_texts("#found td", ["Дмитрий", room, "relay-1", "249", "reserved"])
    browser.find("#found a").click()
    browser.wait_texts(PLAYER_NAMES, players[200:])
    assert browser.read("#seats [aria-current=true]") == ["Дмитрий"]
    browser.find("#previous-seats").click()
    browser.wait_texts(PLAYER_NAMES, players[100:200])

    wait_until(lambda: browser.read("#fleet-space .warn"), "the warning of too little space")
    fleet.ask("drain", node="relay-1", wait=True)
    browser.wait_texts("#fleet td:nth-child(3)", ["stuck: 1 cannot move"])
    check_accessibility(browser)
    fleet.add_node("socket")
    browser.wait_texts("#fleet td:nth-child(3)", ["empty, safe to restart", ""])
    browser.wait_texts("#seats td", ["This room is on relay-2"])


def test_the_page_shows_a_bond_its_pools_and_a_link_that_is_down(fleet, browser):
    node, _, _ = start_bond(fleet, "tap:left,tap:right")
    node.control.start()
    node.wait_ready()
    browser.get(url_of(node))

    def wait_link(state, members):
        def is_shown():
            link = rows_of(browser, "#port").get("Link")
            return link and link[0] == state and f"{members} of 2 bonded ports up" in link[1]
        wait_until(is_shown, f"a link that is {state}")

    wait_link("up", 2)
    device, pools = rows_of(browser, "#device"), node.status()["pools"]
    assert pools and all(" of " in device[f"Pool of {name}"][0] for name in pools)
    assert device["Missed by the NIC"] == device["No buffer"] == ["0"]
    assert rows_of(browser, "#port")["Driver"][0] == "net_bonding"
    run("ip", "link", "set", "left", "down")
    wait_link("up", 1)
    run("ip", "link", "set", "right", "down")
    wait_link("down", 0)
    browser.wait_texts("#state", ["link down"])
    assert browser.read("#port .bad") == ["down"] and browser.read("#notice")[0]
