-- Cleans up after a node whose lease has lapsed: takes over the requests that it held, and forgets
-- it once it has no rooms. If it has some, returns {the run of one, the milliseconds until they
-- are given up}, so that the caller may find out whether its dataplane lives; else {}.
local reap_times, requests, inbox, dead_inbox = unpack(KEYS, OWN_KEYS)
local dead = ARGV[4]

-- So long a dead node stays in the list of nodes.
local FORGET_AFTER_MS = 600000
local BATCH = 1000

if is_live(dead) then
  return {}
end
local lapsed_ms = tonumber(redis.call('ZSCORE', nodes, dead) or 0)
local profile = profile_of(dead)
if profile then
  leave_pools(profile)
end

local function field_of(entry, name)
  for i = 1, #entry[2], 2 do
    if entry[2][i] == name then
      return entry[2][i + 1]
    end
  end
  return ''
end

local function take_over(entry, origin, full_nodes)
  redis.call('XADD', inbox, '*', 'json', field_of(entry, 'json'), 'origin', origin,
    'full', full_nodes)
end

local held = redis.call('XPENDING', requests, group, '-', '+', BATCH, dead)
for _, pending in ipairs(held) do
  local entry = redis.call('XRANGE', requests, pending[1], pending[1])[1]
  if entry then
    take_over(entry, entry[1], '')
  end
  consume(requests, pending[1])
end
local forwarded = redis.call('XRANGE', dead_inbox, '-', '+', 'COUNT', BATCH)
for _, entry in ipairs(forwarded) do
  take_over(entry, field_of(entry, 'origin'), field_of(entry, 'full'))
  consume(dead_inbox, entry[1])
end

local instance = instances_of(dead, '', 1)[1]
if instance then
  local run = run_of(instance)
  if not run then
    redis.call('ZREM', node_rooms, dead .. '\t' .. instance)
  end
  local left_ms = math.max(lapsed_ms + lost_after_ms, earliest_loss(dead)) - now
  return run and { run.text, as_text(math.max(left_ms, 0)) } or {}
elseif #held + #forwarded > 0 then
  return {}
elseif now < lapsed_ms + FORGET_AFTER_MS then
  redis.call('ZADD', reap_times, lapsed_ms + FORGET_AFTER_MS, dead)
  return {}
end

redis.call('XGROUP', 'DELCONSUMER', requests, group, dead)
redis.call('DEL', dead_inbox)
redis.call('HDEL', profiles, dead)
redis.call('HDEL', recovery, dead, dead .. '\tedits', dead .. '\ttakeover', dead .. '\talive')
redis.call('ZREM', nodes, dead)
redis.call('ZREM', reap_times, dead)
return {}
