"""The same as follow.mjs, for examples/backend/fleet.py: follow.py cluster|sentinel PASSWORD"""

import sys

import redis
from fleet import Fleet

shape, password = sys.argv[1:]
options = {"password": password, "decode_responses": True, "socket_timeout": 3}
if shape == "cluster":
    client = redis.RedisCluster("127.0.0.1", 7001, username="matchmaker", **options)
else:
    sentinel = redis.Sentinel([("127.0.0.1", 26379)],
                              sentinel_kwargs={"username": "watcher", **options})
    client = sentinel.master_for("main", username="matchmaker", **options)
fleet = Fleet(client)

life = (event["event"] for event in fleet.events(fleet.cursor()) if event["room"] == "redis-py")
fleet.create(room="redis-py", players=["ann"])
assert next(life) == "created"
print("change the master", flush=True)
input()
fleet.close(room="redis-py")
assert next(life) == "closed"
