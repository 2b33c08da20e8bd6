-- The start of every script. A script's own keys begin at KEYS[6], and its own values at ARGV[3].
local nodes = KEYS[1] -- sorted set: node, by the time at which its lease lapses
local load = KEYS[2] -- sorted set: node that takes rooms, by the load that it reported
local rooms = KEYS[3] -- hash: room to its summary, which names its node
local room_names = KEYS[4] -- sorted set, to list rooms in order
local node_rooms = KEYS[5] -- sorted set of "node<TAB>room", to find one node's rooms
local me, group = ARGV[1], ARGV[2]

-- Each beat renews this, so a fleet that has stopped leaves nothing behind.
local FLEET_LIFE_S = 3600
local EVENTS_LIFE_S = 7 * 86400

local function now_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function keep(...)
  for _, key in ipairs({ ... }) do
    redis.call('EXPIRE', key, FLEET_LIFE_S)
  end
end

local function owner_of(room)
  local summary = redis.call('HGET', rooms, room)
  return summary and cjson.decode(summary).node
end

local function claim(node, room, summary)
  redis.call('HSET', rooms, room, summary)
  redis.call('ZADD', room_names, 0, room)
  redis.call('ZADD', node_rooms, 0, node .. '\t' .. room)
  keep(rooms, room_names, node_rooms)
end

local function release(node, room)
  redis.call('ZREM', node_rooms, node .. '\t' .. room)
  if owner_of(room) == node then
    redis.call('HDEL', rooms, room)
    redis.call('ZREM', room_names, room)
  end
end

-- At most `limit` of a node's rooms whose names sort after `after`.
local function rooms_of(node, after, limit)
  local found = redis.call('ZRANGEBYLEX', node_rooms, '(' .. node .. '\t' .. after,
    '(' .. node .. '\n', 'LIMIT', 0, limit)
  for i, member in ipairs(found) do
    found[i] = member:sub(#node + 2)
  end
  return found
end

-- A request leaves its stream once it is dealt with, so the streams need no trimming.
local function consume(stream, id)
  redis.call('XACK', stream, group, id)
  redis.call('XDEL', stream, id)
end
