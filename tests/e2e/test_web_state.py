"""Messages and entities between TypeScript and C clients in one room, on the real relay."""

import itertools
import math
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from ctypes import c_size_t

import pytest

from harness import wait_until
from harness.peers import CPeer, WebPeer

PROPERTIES = [{"name": "position", "type": "f32", "length": 2, "min": 0, "max": 1000},
              {"name": "step", "type": "u32"},
              {"name": "hp", "type": "i8", "min": 1, "max": 100},
              {"name": "label", "type": "bytes", "length": 200}]
KINDS = {"ordered": 1, "unordered": 2, "latest": 3}
BALL = 1


def avatar(seat):
    return (seat + 1) << 16


def join(fleet, ticket, language, properties=PROPERTIES):
    return WebPeer(fleet, ticket) if language == "web" else CPeer(fleet, ticket, properties)


def state_room(fleet, languages, schema=None, **settings):
    """Its players, by seat, each with an avatar. With a host, the first is that."""
    schema = {"properties": PROPERTIES, **(schema or {})}
    names = [f"p{seat}" for seat in range(len(languages))]
    tickets = fleet.create("z", names, mode="state", schema=schema, encrypt=True, **settings)
    peers = []
    for seat, language in enumerate(languages):
        peers.append(join(fleet, tickets[names[seat]], language, schema["properties"]))
        peers[seat].wait_for("synced")
        if settings.get("host"):
            peers[seat].wait_for("host")
        peers[seat].spawn(avatar(seat), {"position": [10, 10], "label": names[seat].encode()}, seat)
    return peers


def converged(peers, ids):
    """The view that they all come to."""
    def agreed():
        first, *others = [peer.view() for peer in peers]
        return set(first) == set(ids) and all(view == first for view in others) and first
    return wait_until(agreed, "the views to converge")


class Traffic:
    """Each player moves, and sends numbered messages on every channel, a few of them of 64 KB."""

    def __init__(self, peers):
        self.peers, self.steps, self._ending = peers, 0, False
        self.sent = {(seat, channel): [] for seat in range(len(peers)) for channel in KINDS}

    def _run(self):
        while not self._ending:
            step = self.steps + 1
            for (seat, channel), sent in self.sent.items():
                size = 65536 if step % 30 == 1 and channel != "latest" else 4 + step * 37 % 1021
                data = step.to_bytes(4, "big") + random.randbytes(size - 4)
                if self.peers[seat].post(KINDS[channel], data, channel=channel):
                    sent.append(data)
            for seat, peer in enumerate(self.peers):
                peer.set(avatar(seat), {"position": [step % 1000, seat], "step": step})
            self.steps = step
            time.sleep(0.03)

    @contextmanager
    def flowing(self):
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(self._run)
            try:
                yield self
            finally:
                self._ending = True
                running.result()

    def go_on(self, steps):
        goal = self.steps + steps
        wait_until(lambda: self.steps >= goal, "more traffic")

    def assert_promises(self, whole_from_step=0):
        """Before that step, reliable messages may be missing."""
        def since(messages):
            return {data for data in messages if int.from_bytes(data[:4], "big") >= whole_from_step}

        for (reader, peer), ((seat, channel), sent) in itertools.product(enumerate(self.peers),
                                                                         self.sent.items()):
            def got():
                return peer.messages(seat=seat, channel=channel, kind=KINDS[channel])
            if reader == seat:
                assert not got()
                continue
            if channel != "latest":
                wait_until(lambda: since(got()) == since(sent), f"{channel}, {seat} to {reader}")
                assert max(map(len, got())) == 65536
            messages = got()
            assert messages and len(set(messages)) == len(messages) and set(messages) <= set(sent)
            assert channel == "unordered" or messages == sorted(messages)

    def assert_views(self, *other_ids):
        avatars = [avatar(seat) for seat in range(len(self.peers))]
        view = converged(self.peers, [*avatars, *other_ids])
        for seat, peer in enumerate(self.peers):
            assert view[avatar(seat)] == {"owner": seat, "position": [self.steps % 1000, seat],
                                          "step": self.steps, "hp": 0, "label": b"p%d" % seat}
            assert peer.ids_by_events() >= set(avatars) - {avatar(seat)}
            assert not peer.heard("refused")
        return view


def owner_and_other(fleet):
    owner = fleet.ask("get", room="z")["node"]
    return sorted(fleet.nodes, key=lambda node: node.name != owner)


def test_channels_and_views_hold_through_loss_and_a_drain(fleet):
    nodes = [fleet.add_node() for _ in range(2)]
    peers = state_room(fleet, ["web", "c", "web"])
    loss = nodes[0].lose(10, 10)
    assert nodes[0].udp_ports == nodes[1].udp_ports
    with Traffic(peers).flowing() as traffic:
        traffic.go_on(28)
        fleet.cli("drain", node=owner_and_other(fleet)[0])
        wait_until(lambda: all(peer.epoch() == 2 for peer in peers), "the move")
        traffic.go_on(30)
    traffic.assert_promises()
    traffic.assert_views()
    assert loss.measured() == pytest.approx((0.1, 0.1), abs=0.05)
    assert not [peer for peer in peers if peer.heard("messagesLost") or peer.heard("emptied")]


def test_after_a_crash_entities_are_published_again_and_channels_start_over(fleet):
    for _ in range(2):
        fleet.add_node()
    peers = state_room(fleet, ["web", "c", "web"], host=True, host_timeout_ms=5000)
    peers[0].spawn(BALL, {"step": 77}, "host")
    owner, _ = owner_and_other(fleet)
    with Traffic(peers).flowing() as traffic:
        traffic.go_on(28)
        owner.control.signal(signal.SIGKILL)
        owner.dataplane.kill()
        owner.control.wait()
        for peer in peers:
            peer.wait_for("emptied")
            peer.wait_for("messagesLost")
        recovered = traffic.steps + 2
        traffic.go_on(35)
    traffic.assert_promises(whole_from_step=recovered)
    assert traffic.assert_views(BALL)[BALL]["step"] == 77


def test_a_crash_loses_no_value_of_the_host_and_no_message_that_had_arrived(fleet):
    for _ in range(2):
        fleet.add_node()
    score = {"name": "score", "type": "u16", "write": "host"}
    web, c = peers = state_room(fleet, ["web", "c"], {"properties": [*PROPERTIES, score]},
                                host=True, host_timeout_ms=5000)
    avatars = [avatar(0), avatar(1)]
    converged(peers, avatars)
    for entity in avatars:
        web.set(entity, {"score": 7})
    for sender, reader in (web, c), (c, web):
        sender.post(1, b"before")
        reader.wait_for("message", data=b"before")
    owner, _ = owner_and_other(fleet)
    # The senders learn of the delivery well within this many ticks.
    tick = web.call("tick")
    wait_until(lambda: web.call("tick") > tick + 30, "a quiet spell")
    owner.control.signal(signal.SIGKILL)
    owner.dataplane.kill()
    owner.control.wait()
    for peer in peers:
        peer.wait_for("emptied")
    for peer in peers:
        wait_until(lambda: len(peer.heard("synced")) > 1, "the new relay's view")
    for sender, reader in (web, c), (c, web):
        sender.post(1, b"after")
        reader.wait_for("message", data=b"after")
    wait_until(lambda: [c.view()[entity]["score"] for entity in avatars] == [7, 7], "the scores")
    assert not [peer for peer in peers if peer.heard("messagesLost")]


@pytest.mark.parametrize("languages", [["web", "c"], ["c", "web"]], ids="-then-".join)
def test_a_silent_host_is_replaced(fleet, node, languages):
    secret = {"name": "secret", "type": "u16", "write": "host", "see": "host"}
    old, new = state_room(fleet, languages, {"properties": [*PROPERTIES, secret]}, host=True,
                          host_timeout_ms=1000)
    old.spawn(BALL, {"step": 1, "secret": 42}, "host")
    assert wait_until(lambda: new.view().get(BALL), "the ball")["secret"] == 0

    with old.suspended():
        new.wait_for("host", seat=1)
        assert new.view()[BALL]["secret"] == 42
        new.set(BALL, {"step": 2})
    old.wait_for("host", seat=1)
    old.set(BALL, {"step": 3})
    old.wait_for("refused", id=BALL)
    wait_until(lambda: old.view()[BALL] == {**new.view()[BALL], "step": 2, "secret": 0}, "the ball")
    old.post(5, b"for the host", to="host")
    new.wait_for("message", seat=0, data=b"for the host")


def test_sight_guards_gifts_and_removals(fleet, node):
    web, c = state_room(fleet, ["web", "c"], {"cell_size": 50})
    converged([web, c], [avatar(0), avatar(1)])
    web.post(5, b"hello", to="nearby")
    c.wait_for("message", data=b"hello")
    c.set(avatar(1), {"position": [900, 900]})
    web.wait_for("leave", id=avatar(1), removed=False)
    c.set(avatar(1), {"position": [20, 30]})
    wait_until(lambda: web.call("interpolate", avatar(1)) == [20, 30], "the avatar to be back")

    web.set(avatar(0), {"hp": -1, "step": 5})
    web.wait_for("refused", id=avatar(0), fault="out_of_range", property="hp")
    web.set(avatar(1), {"step": 5})
    web.wait_for("refused", id=avatar(1), fault="forbidden")
    web.spawn(avatar(1) + 1, {}, 0)
    web.wait_for("leave", id=avatar(1) + 1)
    view = converged([web, c], [avatar(0), avatar(1)])
    assert [(entity["hp"], entity["step"]) for entity in view.values()] == [(0, 0)] * 2

    gift = avatar(0) + 1
    web.spawn(gift, {"hp": 9}, 0)
    assert web.give(gift, 1)
    web.wait_for("change", id=gift, properties=[])
    assert converged([web, c], [*view, gift])[gift]["owner"] == 1
    assert c.remove(gift) and web.remove(avatar(0))
    web.wait_for("leave", id=gift, removed=True)
    c.wait_for("leave", id=avatar(0), removed=True)


def test_audiences_verdicts_and_reports_in_a_lockstep_room(fleet, node):
    tickets = fleet.create("m", ["ann", "bob"], held_kinds=[7])
    ann, bob = WebPeer(fleet, tickets["ann"]), CPeer(fleet, tickets["bob"])
    ann.post(7, b"nobody judges this")
    ann.wait_for("messagesLost")
    judge, eye = (WebPeer(fleet, fleet.ticket("m", role, role=role))
                  for role in ("authority", "spectator"))
    assert eye.call("send", 1, "") == ann.call("spawn", 1) == "not_allowed"

    for data in b"foul", b"fair":
        bob.post(7, data)
        held = judge.wait_for("message", seat=1, channel="ordered", data=data)["held"]
        assert judge.call("judge", held, data == b"fair") is True
    ann.post(1, b"whisper", to=[1, 0])
    ann.post(1, b"appeal", to="authority")
    ann.wait_for("message", data=b"fair")
    assert ann.call("reportPlayer", 1, "rude 界") is True
    last_message = random.randbytes(65536)
    ann.post(1, last_message)
    ann.call("leave")

    for peer, expected in (bob, [b"whisper"]), (judge, [b"appeal"]), (eye, []):
        peer.wait_for("message", data=last_message)
        assert peer.messages(seat=0) == [*expected, last_message]
    assert ann.messages(seat=1) == eye.messages(seat=1) == [b"fair"]
    assert ann.messages(seat=0) == [b"whisper"]
    assert fleet.wait_event("report", player="ann", reported="bob")["text"] == "rude 界"


def test_a_restarted_app_finds_its_entities_and_is_told_of_lost_messages(fleet, node):
    web, c = state_room(fleet, ["web", "c"])
    web.post(1, b"before")
    c.wait_for("message", data=b"before")
    view = converged([web, c], [avatar(0), avatar(1)])

    restarted = WebPeer(fleet, fleet.ticket("z", "p0"))
    web.wait_for("closed", reason="replaced")
    assert web.post(1, b"too late") is False
    restarted.wait_for("synced")
    assert restarted.view() == view and restarted.ids_by_events() == set(view)
    restarted.wait_for("messagesLost")
    restarted.post(1, b"after")
    wait_until(lambda: c.messages() == [b"before", b"after"], "the channel to go on")


def test_a_player_can_leave_a_paused_room_that_takes_no_edits(fleet, node):
    web, = state_room(fleet, ["web"])
    fleet.ask("pause", room="z")
    web.set(avatar(0), {"step": 1})
    assert web.call("leave") == "quit"


BODY = [{"name": "position", "type": "f32", "length": 3, "min": -50, "max": 500, "precision": 0.01},
        {"name": "label", "type": "string", "length": 8},
        {"name": "far", "type": "f32", "min": 1000, "max": 1001, "precision": 0.125},
        {"name": "heading", "type": "angle", "length": 2, "precision": 0.0175},
        {"name": "rotation", "type": "quaternion", "length": 4},
        {"name": "commands", "type": "bytes", "length": 12},
        {"name": "commands_applied", "type": "u16", "write": "host"}]


def test_c_and_typescript_round_alike_and_share_kinds_take_overs_and_commands(fleet):
    fleet.add_node("socket")
    kinds = [{"name": "body", "properties": [each["name"] for each in BODY], "take": "from_anyone"},
             {"name": "sign", "properties": ["label"]}]
    tickets = fleet.create("z", ["web", "c"], mode="state", host=True, host_timeout_ms=5000,
                           schema={"properties": BODY, "kinds": kinds})
    web = WebPeer(fleet, tickets["web"])
    web.wait_for("host", seat=0)
    c = CPeer(fleet, tickets["c"], BODY)
    c.wait_for("synced")
    chance, ids = random.Random(1), []
    for number in range(1, 41):
        values = {"position": [chance.uniform(-50, 500), -50, 500], "label": f"é{number}",
                  "far": chance.choice([1000, 1000.3, 1001]),
                  "heading": [chance.uniform(-20, 20), chance.choice([math.pi, -math.pi, 0])],
                  "rotation": [chance.uniform(-1, 1) for _ in range(4)]}
        for seat, peer in enumerate([web, c]):
            ids.append(avatar(seat) + number)
            peer.spawn(ids[-1], values, seat)
    view = converged([web, c], ids)
    for ours, theirs in zip(ids[::2], ids[1::2]):
        assert view[ours] == {**view[theirs], "owner": 0}
    assert view[ids[-1]]["position"] == pytest.approx(values["position"], abs=0.005)
    assert web.call("set", ids[0], {"far": 999}) == "invalid"
    assert web.call("spawn", 5, {"far": 1000}, {"kind": "sign"}) == "invalid"

    crate = ids[1]
    assert c._succeeds("add_command", crate, b"up", c_size_t(2))
    wait_until(lambda: web.call("commands", crate) == [b"up"], "the command")
    web.call("applyCommands", crate, 1)
    assert web.call("take", crate)
    wait_until(lambda: c.view()[crate]["owner"] == 0, "the take-over")
    assert web.call("addCommand", crate, b"down")
    wait_until(lambda: web.call("addCommand", crate, b"down"), "the applied command to make way")
    assert not web.call("addCommand", crate, b"down")
    assert converged([web, c], ids)[crate]["commands"] == b"\1\0\4down\4down"
    assert web.call("resign")
    c.wait_for("host", seat=1)
    assert not web.heard("refused") and not c.heard("refused")
