-- The start of every script. Its own keys begin at KEYS[OWN_KEYS], and its own values at ARGV[4].
local nodes = KEYS[1] -- sorted set: node, by the time at which its lease lapses
local profiles = KEYS[2] -- hash: node to what it last said of itself
local pools = KEYS[3] -- sorted set of "region/label<TAB>node", for the nodes that take rooms
local turns = KEYS[4] -- hash: pool to how far round it placement has come
local instances = KEYS[5] -- hash: a room's instance to its record, which names its owner
local rooms = KEYS[6] -- hash: an open room's name to its instance
local room_names = KEYS[7] -- sorted set, to list rooms in order
local node_rooms = KEYS[8] -- sorted set of "node<TAB>instance", to find one node's rooms
local deadlines = KEYS[9] -- sorted set: instance that no node runs, by when its record goes
local OWN_KEYS = 10
local me, group, lost_after_ms = unpack(ARGV, 1, 3)

-- Each heartbeat renews this, so a fleet that has stopped leaves nothing behind.
-- These are text because Redis prints each number that it is passed, slowly.
local FLEET_LIFE_S = '3600'
local EVENTS_LIFE_S, EVENTS_KEPT = '604800', '110000'
-- Of those, at most this many are ones that players provoke.
local PROVOKED_KEPT = 10000

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function keep(...)
  for _, key in ipairs({ ... }) do
    redis.call('EXPIRE', key, FLEET_LIFE_S)
  end
end

local function decoded(text)
  return text and cjson.decode(text) or nil
end

local function is_live(node)
  return tonumber(redis.call('ZSCORE', nodes, node) or 0) > now
end

-- Decoding is the dearest part of a placement, which comes to the same node again and again.
local decoded_profiles = {}

local function profile_of(node)
  decoded_profiles[node] = decoded_profiles[node] or decoded(redis.call('HGET', profiles, node))
  return decoded_profiles[node]
end

-- A request leaves its stream once it is dealt with, so the streams need no trimming.
local function consume(stream, id)
  redis.call('XACK', stream, group, id)
  redis.call('XDEL', stream, id)
end

local function publish(events, event)
  redis.call('XADD', events, 'MAXLEN', '~', EVENTS_KEPT, '*', 'json', event)
  redis.call('EXPIRE', events, EVENTS_LIFE_S)
end
