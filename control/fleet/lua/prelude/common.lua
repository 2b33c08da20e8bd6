-- The start of every script. Its own keys begin at KEYS[OWN_KEYS], and its own values at ARGV[4].
-- A script that takes a batch has the same number of values for each item, and of results.
local nodes = KEYS[1] -- sorted set: node, by the time at which its lease lapses
local profiles = KEYS[2] -- hash: node to what it last said of itself
local pools = KEYS[3] -- sorted set of "region/label<TAB>node", for the nodes that take rooms
local turns = KEYS[4] -- hash: pool to how far round it placement has come
local instances = KEYS[5] -- hash: a room's instance to its record, which names its owner
local rooms = KEYS[6] -- hash: an open room's name to its instance
local room_names = KEYS[7] -- sorted set, to list rooms in order
local node_rooms = KEYS[8] -- sorted set of "node<TAB>instance", to find one node's rooms
local deadlines = KEYS[9] -- sorted set: instance that no node runs, by when its record goes
-- hash: a node's name to the serial number of its last write; "name<TAB>edits" to how often others
-- have changed its rooms' records; "name<TAB>takeover" to when one was last taken over;
-- "name<TAB>alive" to when it last answered probes without a lease; and the fields below
local recovery = KEYS[10]
local RESUMED = '\tresumed' -- when Redis last came back from an outage
local LISTING = '\tlisting' -- until when some node is listing rooms that Redis has lost
local CATCHING_UP = '\tcatching-up' -- until when some node may be writing again, after any gap
local CHANGED = '\tchanged' -- when a node last joined, or changed in what it can take
local EVENT_STREAMS = '\tevents' -- how often `events` was made; more than once, it was lost
local events = KEYS[11] -- stream
local provoked = KEYS[12] -- sorted set: the ids of the events that players provoked
local offers = KEYS[13] -- sorted set of "key\1region<TAB>node<TAB>instance": rooms that take joins
local ended_rooms = KEYS[14] -- sorted set: instance that has ended, by when that may be forgotten
local OWN_KEYS = 15
local me, group, lost_after_ms = unpack(ARGV, 1, 3)

-- Each heartbeat renews this, so a fleet that has stopped leaves nothing behind.
-- These are text because Redis prints each number that it is passed, slowly.
local FLEET_LIFE_S = '3600'
local EVENTS_LIFE_S, EVENTS_KEPT = '604800', '110000'

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- A full Redis refuses only a script's first write, unless that one frees. Without this, nobody
-- could serve the requests that fill it. The last key never exists.
redis.call('DEL', KEYS[#KEYS])

-- Only a heartbeat adds the field, so that it can tell when Redis has lost it.
local function store_serial()
  local serial = ARGV[#ARGV]
  if serial ~= '' and redis.call('HSET', recovery, me, serial) == 1 then
    redis.call('HDEL', recovery, me)
  end
end

local function as_text(number)
  return string.format('%d', number)
end

-- One value of each of a batch's items, counted from 0.
local function column(offset, values_each)
  local values = {}
  for i = 4 + offset, #ARGV - 1, values_each do
    values[#values + 1] = ARGV[i]
  end
  return values
end

local function append(list, first, second)
  local size = #list
  list[size + 1], list[size + 2] = first, second
end

-- For a function of two values that a batch has few of.
local function memoized(compute)
  local known = {}
  return function(a, b)
    known[a] = known[a] or {}
    if known[a][b] == nil then
      known[a][b] = compute(a, b)
    end
    return known[a][b]
  end
end

-- A command costs far more than one more argument does.
local function call_with_all(command, key, arguments)
  return arguments[1] and redis.call(command, key, unpack(arguments))
end

local function recovery_number(field)
  return tonumber(redis.call('HGET', recovery, field) or 0)
end

-- The first members of a sorted set whose times have come.
local function due(set, limit)
  return redis.call('ZRANGEBYSCORE', set, '-inf', as_text(now), 'LIMIT', '0', limit)
end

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

local function count_live()
  return redis.call('ZCOUNT', nodes, '(' .. as_text(now), '+inf')
end

-- Differs whenever the nodes' views of each other are out of date in more than their figures.
local function fleet_version()
  return (redis.call('HGET', recovery, CHANGED) or '') .. ' ' .. count_live()
end

-- Decoding is the dearest part of a placement, which comes to the same node again and again.
local decoded_profiles = {}

local function profile_of(node)
  decoded_profiles[node] = decoded_profiles[node] or decoded(redis.call('HGET', profiles, node))
  return decoded_profiles[node]
end

local function remember(done, record)
  redis.call('SET', done, record, 'EX', '300')
end

-- A request leaves its stream once it is dealt with, so the streams need no trimming.
local function consume(stream, id)
  redis.call('XACK', stream, group, id)
  redis.call('XDEL', stream, id)
end

local function has_events()
  return redis.call('TYPE', events).ok ~= 'none'
end

local is_publishing, is_trimmed = false, false

-- Returns the entry's id. The stream is trimmed once for each script, and never by provoked events.
local function publish(event, is_provoked)
  if not is_publishing and not has_events() then
    redis.call('HINCRBY', recovery, EVENT_STREAMS, '1')
  end
  local id = (is_trimmed or is_provoked) and redis.call('XADD', events, '*', 'json', event)
    or redis.call('XADD', events, 'MAXLEN', '~', EVENTS_KEPT, '*', 'json', event)
  if not is_publishing then
    redis.call('EXPIRE', events, EVENTS_LIFE_S)
  end
  is_publishing, is_trimmed = true, is_trimmed or not is_provoked
  return id
end
