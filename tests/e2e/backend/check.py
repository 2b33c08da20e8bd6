"""The same for examples/backend/fleet.py: check.py URL"""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
from fleet import Fleet, FleetError

fleet = Fleet(redis.Redis.from_url(sys.argv[1], decode_responses=True, socket_timeout=3))


def ask(fault):
    print(fault, flush=True)
    input()


cursor = fleet.cursor()
node = fleet.create(room="m", players=[], max_players=3, metadata="dunes")["node"]
assert fleet.ticket(room="m", player="ann")["seat"] == 0
assert fleet.start(room="m")["state"] == "waiting"
for op in fleet.pause, fleet.resume:
    with pytest.raises(FleetError, match="wrong_state"):
        op(room="m")
assert fleet.find(player="Ann")["seats"][0]["room"] == "m"
fleet.kick(room="m", player="ann")
assert fleet.get(room="m")["free_seats"] == 3
assert fleet.list()["rooms"][0]["metadata"] == "dunes"
assert fleet.drain(node=node, wait=True)["stuck"] == 1
assert not fleet.undrain(node=node)["draining"]
assert fleet.nodes()["nodes"][0]["node"] == node
with pytest.raises(FleetError, match="invalid_request"):
    fleet.get(room="\ud83d")

names = [f"p{number}" for number in range(200)]
with ThreadPoolExecutor(2) as threads:
    seats = threads.map(lambda name: fleet.join(key="k", player=name, max_players=10), names)
    assert [seat["player"] for seat in seats] == names
ask("count")

ask("lose a reply")
fleet.close(room="m")

events = fleet.events(cursor)
life = (event["event"] for event in events if event["room"] == "m")
assert [next(life) for _ in range(3)] == ["created", "left", "closed"]
ask("flush")
fleet.create(room="last", players=["ann"])
assert next(events)["room"] == "last"
