
-- Redis evicts whole keys, and the next write makes one anew. So each key of the directory has a
-- sentinel, a member whose name is empty. If only some have theirs, the others were evicted.

local function plant_sentinels()
  redis.call('HSET', recovery, '', '', EVENT_STREAMS, has_events() and '1' or '0')
  redis.call('HSET', instances, '', '')
  redis.call('HSET', rooms, '', '')
  redis.call('ZADD', room_names, '0', '')
  redis.call('ZADD', node_rooms, '0', '')
  redis.call('ZADD', offers, '0', '')
  redis.call('ZADD', deadlines, '+inf', '')
  redis.call('ZADD', ended_rooms, '+inf', '')
end

-- Makes every node write its part again, as after a flush. Returns an evicted key's name, or nil.
local function check_eviction()
  local SENTINELS, missing = 8, {}
  for _, hash in ipairs({ instances, rooms, recovery }) do
    append(missing, not redis.call('HGET', hash, '') and hash or nil)
  end
  for _, set in ipairs({ room_names, node_rooms, deadlines, offers, ended_rooms }) do
    append(missing, not redis.call('ZSCORE', set, '') and set or nil)
  end
  if #missing == SENTINELS then
    return plant_sentinels()
  elseif recovery_number(EVENT_STREAMS) > (has_events() and 1 or 0) then
    append(missing, events)
  end
  if not missing[1] then
    return nil
  end
  -- What refers to the lost key goes too.
  if missing[1] == instances then
    redis.call('DEL', rooms, room_names, node_rooms, deadlines, offers)
  elseif contains(missing, rooms) or contains(missing, room_names) then
    redis.call('DEL', rooms, room_names)
  end
  redis.call('DEL', recovery)
  redis.call('HSET', recovery, RESUMED, as_text(now))
  plant_sentinels()
  return missing[1]
end
