"""The Redis API, as a matchmaker uses it."""

import json
import re
import signal
import time

import redis

from harness import ROOT, run, wait_until


def refusal(fleet, op, **fields):
    reply = fleet.request(op, **fields)
    assert reply["ok"] is False, reply
    return reply["error"], reply["message"]


def listed(fleet):
    return {room["room"]: room["node"] for room in fleet.ask("list")["rooms"]}


def assert_has_shape(actual, shown):
    """`actual` has all that the manual shows, in which "..." stands for any value."""
    if isinstance(shown, dict):
        for key, value in shown.items():
            assert_has_shape(actual[key], value)
    elif isinstance(shown, list):
        assert len(actual) == len(shown)
        for pair in zip(actual, shown):
            assert_has_shape(*pair)
    else:
        assert shown == "..." or actual == shown


def test_the_examples_of_the_manual_work_as_written(fleet):
    fleet.add_node("socket")
    page = (ROOT / "docs/reference/redis-api.md").read_text()
    blocks = re.findall(r"```sh\n(.*?)```", page, re.S)
    script = "".join(blocks)
    shown = [json.loads(text) for text in re.findall(r"^# (\{.*)$", script, re.M)]
    printed = run("bash", "-euo", "pipefail", "-c", script).stdout.splitlines()
    replies = [json.loads(line) for line in printed if line.startswith("{")]
    assert len(shown) >= 10
    assert_has_shape(replies, shown)


def test_a_repeated_create_is_the_same_room_and_a_different_one_is_refused(fleet):
    fleet.add_node("socket")
    request = {"room": "m", "players": ["ann", "bob"], "metadata": {"map": 3}, "tick_hz": 20}
    burst = [fleet.send(json.dumps({"op": "create", **request})) for _ in range(5)]
    first, *rest = map(fleet.reply, burst)
    assert first["ok"] and rest == [first] * 4
    assert fleet.ask("create", **{**request, "players": ["bob", "ann"], "tick_hz": 20.0}) == first
    for change, named in [({"tick_hz": 30}, "tick_hz"), ({"players": ["ann"]}, "players"),
                          ({"metadata": {"map": 4}}, "metadata")]:
        code, message = refusal(fleet, "create", **{**request, **change})
        assert code == "conflict" and named in message

    fleet.ask("close", room="m")
    assert refusal(fleet, "get", room="m")[0] == "not_found"
    assert fleet.ask("create", **request)["instance"] != first["instance"]
    fleet.wait_event("closed", instance=first["instance"], reason="closed", replay=None)
    assert listed(fleet) == {"m": "relay-1"}


def test_bad_requests_are_explained_and_change_nothing(fleet):
    fleet.add_node("socket")
    assert refusal(fleet, "create", room="m", players=["a"], tick_hz=0) == (
        "invalid_request", "tick_hz: 0 is outside 1..240")
    for text in [b"", b"{", b"\xff\xfe", b"[" * 100000, b'{"op":"list"}\0', b"null"]:
        reply = fleet.reply(fleet.send(text))
        assert reply["error"] == "invalid_request" and reply["message"].startswith("json: ")
    assert "json" in fleet.reply(fleet.redis.xadd(fleet.key("requests"), {"op": "list"}))["message"]
    assert "界" in refusal(fleet, "list", **{"界" * 5: 1})[1]
    assert refusal(fleet, "list", **{"界" * 50: 1})[0] == "invalid_request"
    for op in ["get", "close", "pause", "resume"]:
        assert refusal(fleet, op, room="m")[0] == "not_found"
    assert listed(fleet) == {} and fleet.events() == []


def test_names_and_metadata_reach_the_players_unchanged(fleet):
    fleet.add_node("socket")
    room, names = "戦場 {1}:*/..%s", ["Åsa", "李 雷", "'\"\\"]
    tickets = fleet.create(room, [{"name": names[0], "metadata": {"hero": [1, 0.1]}},
                                  {"name": names[1], "metadata": "a\0b"}, names[2]],
                           metadata="砂漠", start_timeout_ms=100)
    asa = fleet.player(tickets[names[0]])
    assert asa.wait_entry("start").data == "砂漠".encode()
    assert [(seat.name, seat.data) for seat in asa.entries("seat")] == list(
        zip(names, [b'{"hero":[1,0.1]}', b"a\0b", b""]))
    assert fleet.wait_event("started", room=room)["missing"] == names[1:]
    assert list(listed(fleet)) == [room]


def test_rooms_whose_names_extend_each_other_can_be_made_at_once(fleet):
    fleet.add_node("socket")
    names = ["m:room", "m:journal", "m:ending", "m"]
    together = fleet.redis.pipeline()
    for name in names:
        request = {"op": "create", "room": name, "players": ["ann"]}
        together.xadd(fleet.key("requests"), {"json": json.dumps(request)})
    assert all(fleet.reply(entry)["ok"] for entry in together.execute())
    assert sorted(listed(fleet)) == sorted(names)
    assert fleet.redis.zcard(fleet.key("node-rooms")) == len(names) + 1  # with the sentinel


def test_tickets_for_late_joiners_spectators_authorities_and_replacements(fleet):
    fleet.add_node("socket")
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=60, spare_seats=3)
    ann.wait_frame(3)
    for name, role in [("cy", "player"), ("eye", "spectator"), ("ref", "authority")]:
        reply = fleet.ask("ticket", room="m", player=name, role=role, metadata=name)
        newcomer = fleet.player(reply["ticket"])
        newcomer.wait_frame(3)
        assert newcomer.states[3] == ann.states[3] and newcomer.info().seat == reply["seat"]
        assert fleet.ask("ticket", room="m", player=name)["role"] == role
    assert ann.wait_entry("seat", name="cy").data == b"cy"
    assert fleet.ticket("m", "ann") == ann.ticket

    assert refusal(fleet, "ticket", room="m", player="dee")[0] == "room_full"
    assert refusal(fleet, "ticket", room="m", player="eye", role="player")[0] == "conflict"
    assert refusal(fleet, "ticket", room="m", player="cy", replaces="bob")[0] == "conflict"
    assert refusal(fleet, "ticket", room="m", player="dee", replaces="zed")[0] == "not_found"
    assert refusal(fleet, "kick", room="m", player="zed")[0] == "not_found"

    replacement = fleet.ask("ticket", room="m", player="dee", replaces="bob")
    assert replacement["seat"] == 1 and bob.wait_event("closed").reason == "replaced"
    assert fleet.ask("ticket", room="m", player="dee", replaces="bob")["seat"] == 1
    fleet.player(replacement["ticket"]).wait_frame(3)

    new_phone = fleet.player(fleet.ticket("m", "ann", replaces="ann"))
    assert ann.wait_event("closed").reason == "replaced"
    new_phone.wait_frame(3)


def test_events_tell_a_rooms_life_in_order_with_distinct_ids(fleet):
    fleet.add_node("socket")
    tickets = fleet.create("m", ["ann", "bob"], tick_hz=60)
    assert refusal(fleet, "pause", room="m")[0] == "wrong_state"
    ann, _ = [fleet.player(ticket) for ticket in tickets.values()]
    ann.wait_frame(1)
    fleet.ask("pause", room="m")
    fleet.wait_event("paused")
    assert fleet.ask("list")["rooms"][0]["state"] == fleet.ask("get", room="m")["state"] == "paused"
    fleet.ask("resume", room="m")
    fleet.wait_event("resumed")
    assert fleet.ask("kick", room="m", player="bob") == fleet.ask("kick", room="m", player="bob")
    fleet.wait_event("left", player="bob", seat=1, reason="kicked")
    assert list(fleet.create("m", ["ann", "bob"], tick_hz=60)) == ["ann"]
    fleet.ask("close", room="m")
    fleet.wait_event("closed")

    events = fleet.events(room="m", node="relay-1")
    assert [event["event"] for event in events][:7] == [
        "created", "joined", "joined", "started", "paused", "resumed", "left"]
    assert len({event["id"] for event in events}) == len(events)
    for key in fleet.redis.keys():
        assert key.startswith("{tickrelay}:") and fleet.redis.ttl(key) != -1, key
    assert fleet.redis.xlen(fleet.key("requests")) == 0


def test_a_retry_with_a_request_id_acts_once(fleet):
    fleet.add_node("socket")
    fleet.create("m", ["ann", "bob"])
    kicked = fleet.ask("kick", room="m", player="bob", request_id="k1")
    fleet.ticket("m", "bob")
    assert fleet.ask("kick", room="m", player="bob", request_id="k1", deadline_ms=9000) == kicked
    assert kicked["request_id"] == "k1"
    assert "left" not in [seat["state"] for seat in fleet.ask("get", room="m")["seats"]]
    assert refusal(fleet, "kick", room="m", player="ann", request_id="k1")[0] == "conflict"
    create = {"room": "n", "players": ["ann"], "request_id": "c1"}
    fleet.ask("create", **create)
    assert refusal(fleet, "create", **create, labels=["ranked"])[0] == "conflict"


def test_a_stale_request_does_not_act(fleet):
    node = fleet.add_node("socket", start=False)
    now_ms = int(time.time() * 1000)
    deadlines = {"stale": 1, "past": now_ms - 1, "fresh": 60000, "future": now_ms + 60000}
    sent = [fleet.send(json.dumps({"op": "create", "room": room, "players": ["a"],
                                   "deadline_ms": deadline}))
            for room, deadline in deadlines.items()]
    node.start()
    assert [fleet.reply(request).get("error") for request in sent] == [
        "deadline_exceeded", "deadline_exceeded", None, None]
    assert set(listed(fleet)) == {"fresh", "future"}


def test_replies_can_go_to_a_stream_inside_the_fleet(fleet):
    fleet.add_node("socket")
    stream = fleet.key("replies:mm")
    sent = [fleet.send(json.dumps({"op": op, "reply_to": stream})) for op in ["list", "lisp"]]
    wait_until(lambda: fleet.redis.xlen(stream) == 2)
    assert {entry["request"]: json.loads(entry["json"])["ok"]
            for _, entry in fleet.redis.xrange(stream)} == dict(zip(sent, [True, False]))
    assert fleet.redis.ttl(stream) > 0
    for name in ["elsewhere", fleet.key("requests"), fleet.key("inbox:relay-1")]:
        assert refusal(fleet, "list", reply_to=name)[1].startswith("reply_to: ")
    fleet.redis.set(fleet.key("text"), "mine")
    assert fleet.ask("list", reply_to=fleet.key("text"))["total"] == 0
    assert fleet.redis.get(fleet.key("text")) == "mine"


def test_rooms_go_to_the_lightest_core_with_space_until_the_node_is_full(fleet):
    fleet.add_node("socket", cores=2, settings={"dataplane": {"max_rooms": 4}})
    fleet.create("big", [f"p{i}" for i in range(100)])
    for room in "abc":
        fleet.create(room, ["ann"])
    assert [fleet.ask("get", room=room)["queue"] for room in ["big", *"abc"]] == [0, 1, 1, 0]
    code, message = refusal(fleet, "create", room="d", players=["ann"])
    assert code == "no_capacity" and "max_rooms" in message

    page = fleet.ask("list", limit=3)
    assert ([room["room"] for room in page["rooms"]], page["total"]) == (["a", "b", "big"], 4)
    page = fleet.ask("list", limit=1, after=page["next"])
    assert ([room["room"] for room in page["rooms"]], page["next"]) == (["c"], None)


def test_two_nodes_share_a_redis(fleet):
    first, second = [fleet.add_node("socket", settings={"dataplane": {"max_rooms": rooms}})
                     for rooms in (4, 8)]
    owners = {f"m{i}": fleet.ask("create", room=f"m{i}", players=["ann"])["node"]
              for i in range(12)}
    assert listed(fleet) == owners and list(owners.values()).count(first.name) == 4
    assert refusal(fleet, "create", room="more", players=["ann"])[0] == "no_capacity"
    for room, owner in [*owners.items()] * 2:
        assert fleet.ask("get", room=room)["node"] == owner

    # The first node to find Redis empty must not give away the other's names.
    second.control.signal(signal.SIGSTOP)
    fleet.redis.flushall()
    sent = [fleet.send(json.dumps({"op": "create", "room": room, "players": ["ann"]}))
            for room in owners]
    wait_until(lambda: fleet.redis.hlen(fleet.key("rooms")) > 4, "the first node's rooms")
    second.control.signal(signal.SIGCONT)
    assert [fleet.reply(request).get("node") for request in sent] == list(owners.values())

    room = next(room for room, owner in owners.items() if owner == second.name)
    second.control.stop()
    assert refusal(fleet, "get", room=room)[0] == "unavailable"
    second.control.start()
    second.wait_ready()
    fleet.player(fleet.ticket(room, "ann")).wait_frame(1)


def test_a_second_control_with_the_same_name_is_kept_out(fleet):
    fleet.add_node("socket")
    fleet.create("m", ["ann"])
    twin = fleet.add_node("socket", settings={"node": {"name": "relay-1"}}, start=False)
    twin.control.start()
    twin.wait_status(lambda status: "holds this node's name" in status["redis"]["error"])
    assert listed(fleet) == {"m": "relay-1"}


def test_a_password_a_user_a_database_a_host_name_and_a_unix_socket(fleet):
    path = fleet.folder / "redis.sock"
    fleet.daemon("guarded", "redis-server", "--bind", "127.0.0.1", "--port", "6380", "--save", "",
                 "--unixsocket", path, "--requirepass", "s3cret",
                 "--user", "relay", "on", ">p@ss", "~{tickrelay}:*", "+@all").start()
    node = fleet.add_node("socket", start=False)
    node.start_dataplane()
    for url, database in [("redis://:s3cret@localhost:6380/2", 2),
                          ("redis://relay:p%40ss@127.0.0.1:6380", 0),
                          (f"unix://:s3cret@{path}", 0)]:
        node.configure({"redis": {"url": url}})
        node.control.start()
        node.wait_ready()
        assert fleet.cli("room", "create", "m", "ann").returncode == 0
        with redis.Redis("127.0.0.1", 6380, database, "s3cret") as guarded:
            assert guarded.hexists(fleet.key("rooms"), "m")
        assert "s3cret" not in node.get("/status")[1] + node.control.log()
        node.control.stop()

    node.configure({"redis": {"url": "redis://:wrong@127.0.0.1:6380"}})
    node.control.start()
    node.wait_status(lambda status: "password" in status["redis"]["error"])
