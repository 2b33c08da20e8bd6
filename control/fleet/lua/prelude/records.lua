
-- Rooms' records. Beside a room's own states, a record can be `placing` (a name that is reserved
-- for a node), `orphaned` (its dataplane is gone), `adopting` (a node is taking it over from its
-- players) or `ended`. The last three have `due_ms`, and count among no node's rooms.

local function record_of(instance)
  return instance and decoded(redis.call('HGET', instances, instance)) or nil
end

local function holder_of(name)
  return record_of(redis.call('HGET', rooms, name))
end

-- A field for each seat in the roster journal keeps a ticket cheap in a large room. This one lists
-- those seats, in the order of their first changes.
local function journal_index(instance)
  return instance .. ':journal'
end

local function journal_field(instance, seat)
  return instance .. ':seat:' .. seat
end

local function journal_seats(instance)
  return (redis.call('HGET', instances, journal_index(instance)) or ''):gmatch('%d+')
end

local function take_name(record)
  redis.call('HSET', rooms, record.room, record.instance)
  redis.call('ZADD', room_names, '0', record.room)
  keep(rooms, room_names)
end

local function give_up_name(record)
  if redis.call('HGET', rooms, record.room) == record.instance then
    redis.call('HDEL', rooms, record.room)
    redis.call('ZREM', room_names, record.room)
  end
end

-- Call it before a stored record's node or due_ms changes.
local function unindex(record)
  if record.due_ms then
    redis.call('ZREM', deadlines, record.instance)
  else
    redis.call('ZREM', node_rooms, record.node .. '\t' .. record.instance)
  end
end

local function store(record)
  local text = cjson.encode(record)
  redis.call('HSET', instances, record.instance, text)
  if record.due_ms then
    redis.call('ZADD', deadlines, record.due_ms, record.instance)
  else
    redis.call('ZADD', node_rooms, '0', record.node .. '\t' .. record.instance)
  end
  keep(instances, record.due_ms and deadlines or node_rooms)
  return text
end

local function drop(record)
  unindex(record)
  give_up_name(record)
  for seat in journal_seats(record.instance) do
    redis.call('HDEL', instances, journal_field(record.instance, seat))
  end
  redis.call('HDEL', instances, record.instance, journal_index(record.instance))
end

-- Players keep what an adoption needs only once their room has had a standby.
local function can_be_adopted(record)
  return record.state ~= 'ended' and (record.epoch > 1 or record.standby ~= cjson.null)
end

local function adoption_deadline(record, wait_ms)
  return now + (can_be_adopted(record) and wait_ms or 0)
end

-- No takeover is possible while Redis is away, and thousands take their time. So the time for one
-- starts again when Redis is back, and whenever another of the node's rooms makes progress.
local function earliest_loss(node)
  return math.max(recovery_time(RESUMED), recovery_time(node .. '\ttakeover')) + lost_after_ms
end

local function note_takeover_from(node)
  redis.call('HSET', recovery, node .. '\ttakeover', now)
end

-- Makes the node list all its rooms again, should it turn out to be alive.
local function note_edit_by_other(node)
  redis.call('HINCRBY', recovery, node .. '\tedits', '1')
end

local function orphan(record, wait_ms)
  if record.state == 'placing' then
    return drop(record)
  end
  unindex(record)
  record.state, record.due_ms = 'orphaned', adoption_deadline(record, wait_ms)
  store(record)
end

-- At most `limit` of a node's instances that sort after `after`.
local function instances_of(node, after, limit)
  local found = redis.call('ZRANGEBYLEX', node_rooms, '(' .. node .. '\t' .. after,
    '(' .. node .. '\n', 'LIMIT', 0, limit)
  for i, member in ipairs(found) do
    found[i] = member:sub(#node + 2)
  end
  return found
end

-- 'gone' if the room's dataplane is known to be, 'held' if its node is live and healthy, or
-- 'lapsed'.
local function ownership_of(record)
  local owner = profile_of(record.node)
  if record.state == 'orphaned' or (owner and owner.boot and owner.boot ~= record.boot) then
    return 'gone'
  end
  return owner and owner.healthy and is_live(record.node) and 'held' or 'lapsed'
end
