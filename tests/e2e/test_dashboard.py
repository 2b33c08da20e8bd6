"""The page at /, in Chromium."""

import os
import socket

import pytest
from selenium.common.exceptions import JavascriptException

from harness import wait_until
from harness.browser import Browser

ROOM_NAMES, PLAYER_NAMES = "#rooms td.name", "#seats td.name"


@pytest.fixture
def browser(private_network):
    with Browser() as started:
        yield started


def url_of(node):
    return f"http://127.0.0.1:{node.status_port}/"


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

    node.control.stop()
    browser.wait_texts("#state", ["unreachable"])
    assert "does not answer" in browser.read("#notice")[0] and browser.read("main.stale")
    node.dataplane.stop()
    node.control.start()
    browser.wait_texts("#state", ["no dataplane"])
    assert "start tickrelay-dataplane" in browser.read("#notice")[0]
    assert not browser.read("main.stale")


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
        assert browser.read(PLAYER_NAMES) == players
    assert browser.title == "relay-1 · tickrelay"
    with pytest.raises(JavascriptException, match="TrustedHTML"):
        browser.execute_script("document.body.innerHTML = '<b>'")

    browser.find("#next").click()
    browser.wait_texts(ROOM_NAMES, many[7:17])
    browser.find("#previous").click()
    browser.wait_texts(ROOM_NAMES, hostile + many[:7])
    browser.find("#search").send_keys("m3")
    browser.wait_texts(ROOM_NAMES, many[30:])
    assert browser.read("#room-count") == ["10 of 43"]
    fleet.ask("close", room="..")
    browser.wait_texts("#seats td", ["This room is not open on this node"])


def test_beyond_loopback_without_a_token_the_page_says_why_it_shows_no_rooms(fleet, browser):
    node = fleet.add_node("socket", settings={"status": {"listen": "0.0.0.0:8780"}})
    fleet.create("m", ["ann"])
    browser.get(url_of(node))
    browser.wait_texts("#rooms td", ["Not shown without a token"])
    assert "set [status] token_file" in browser.read("#seats td")[0]
    assert browser.read("#state") == ["ready"] and browser.read("#tiles .figure")[0] == "1"
