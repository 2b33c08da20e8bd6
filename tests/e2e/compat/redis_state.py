"""A fleet's keys as plain JSON, which any later Redis can be given."""

# Scores from here on are times in milliseconds.
TIMES_FROM = 10**12


def now_ms(redis):
    seconds, microseconds = redis.time()
    return seconds * 1000 + microseconds // 1000


def dump(redis):
    readers = {"string": redis.get, "hash": redis.hgetall,
               "list": lambda key: redis.lrange(key, 0, -1),
               "zset": lambda key: dict(redis.zrange(key, 0, -1, withscores=True)),
               "stream": lambda key: [fields for _, fields in redis.xrange(key)]}
    return {"unix_ms": now_ms(redis),
            "keys": {key: [redis.type(key), readers[redis.type(key)](key)]
                     for key in sorted(redis.keys())}}


def restore(redis, state, age_ms):
    """As if it had been dumped `age_ms` ago."""
    shift_ms = now_ms(redis) - age_ms - state["unix_ms"]
    for key, (kind, value) in state["keys"].items():
        if kind == "string":
            redis.set(key, value)
        elif kind == "hash":
            redis.hset(key, mapping=value)
        elif kind == "list":
            redis.rpush(key, *value)
        elif kind == "zset":
            redis.zadd(key, {member: score + shift_ms * (score >= TIMES_FROM)
                             for member, score in value.items()})
        else:
            for fields in value:
                redis.xadd(key, fields)
