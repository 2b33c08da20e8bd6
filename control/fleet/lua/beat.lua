-- Renews this node's lease, or ends it if `life_ms` is 0, and tidies up after dead nodes.
-- Returns {'taken'}, or {'new' or 'renewed', the number of nodes with a lease}.
local lease, requests, inbox, events = unpack(KEYS, 6)
local holder, life_ms, my_load, description, first = unpack(ARGV, 3)

-- As long as the dataplane keeps a closed room for its control.
local FORGET_AFTER_MS = 600000
local SWEEP_ROOMS = 500

local now = now_ms()
local previous = redis.call('GET', lease)
if previous and cjson.decode(previous).holder ~= holder then
  return { 'taken' }
end

if first == 'first' or not previous then
  for _, stream in ipairs({ requests, inbox }) do
    local made = redis.pcall('XGROUP', 'CREATE', stream, group, 0, 'MKSTREAM')
    if made.err and not made.err:find('BUSYGROUP') then
      return redis.error_reply(made.err .. ' (' .. stream .. ')')
    end
  end
end

redis.call('ZADD', nodes, now + life_ms, me)
if life_ms == '0' then
  redis.call('DEL', lease)
else
  redis.call('SET', lease, description, 'PX', life_ms)
end
if my_load == '' then
  redis.call('ZREM', load, me)
else
  redis.call('ZADD', load, my_load, me)
end
keep(nodes, load, rooms, room_names, node_rooms, requests, inbox)
redis.call('EXPIRE', events, EVENTS_LIFE_S)

local dead = redis.call('ZRANGEBYSCORE', nodes, '-inf', now - FORGET_AFTER_MS, 'LIMIT', 0, 1)[1]
if dead then
  local orphans = rooms_of(dead, '', SWEEP_ROOMS)
  for _, room in ipairs(orphans) do
    release(dead, room)
  end
  if #orphans == 0 and #redis.call('XPENDING', requests, group, '-', '+', 1, dead) == 0 then
    redis.call('XGROUP', 'DELCONSUMER', requests, group, dead)
    redis.call('ZREM', nodes, dead)
    redis.call('ZREM', load, dead)
  end
end

return { previous and 'renewed' or 'new', tostring(redis.call('ZCOUNT', nodes, now, '+inf')) }
