-- Renews this node's lease, or ends it if `life_ms` is 0, and does a share of the housekeeping.
-- `conflict` is 'refused' from a control that has seen another host renew this name's lease, or
-- the boot id of a dataplane that had the name and was found dead, or ''.
-- `listing` is not empty while this node has rooms to register that Redis lost.
-- Returns {'earlier' or 'later', the format that the keys are in}; {'taken', the other host's
-- profile, when its lease lapses or '' if it has}; or {'new', 'lapsed' or 'renewed', then what
-- lease.h's struct heartbeat has from `live_count` on}.
local offers, reap_times, requests, inbox, peer_rpc, events, format, upgrade =
  unpack(KEYS, OWN_KEYS)
local conflict, life_ms, description, first, listing = unpack(ARGV, 4)

local FIRST_REAP_MS, REAP_EVERY_MS = 500, 2000
local LISTING_MS = 900 -- until after the next heartbeat
local SWEEP_ROOMS = 500

local refusal = check_format(format, upgrade, offers, reap_times)
if refusal then
  return refusal
end

local profile, previous, was_live = cjson.decode(description), profile_of(me), is_live(me)

-- A lease also lapses while its control restarts, and the rooms go on meanwhile.
local function other_dataplane_may_run()
  return previous and previous.boot and previous.state ~= 'no_dataplane'
    and previous.boot ~= profile.boot and previous.boot ~= conflict
end

if not (previous and previous.holder == profile.holder)
  and (conflict == 'refused' or (previous and was_live) or other_dataplane_may_run()) then
  local lapses_ms = was_live and redis.call('ZSCORE', nodes, me)
  return { 'taken', redis.call('HGET', profiles, me) or '', lapses_ms or '' }
end

if first == 'first' or not previous then
  for _, stream in ipairs({ requests, inbox, peer_rpc }) do
    local made = redis.pcall('XGROUP', 'CREATE', stream, group, 0, 'MKSTREAM')
    if made.err and not made.err:find('BUSYGROUP') then
      return redis.error_reply(made.err .. ' (' .. stream .. ')')
    end
  end
end

local later = '(' .. string.format('%d', now)
if not was_live and redis.call('ZCOUNT', nodes, later, '+inf') == 0 then
  redis.call('HSET', recovery, RESUMED, now)
end
local serial = redis.call('HGET', recovery, me)
if listing ~= '' or (not serial and profile.rooms > 0) then
  redis.call('HSET', recovery, LISTING, now + LISTING_MS)
end
if not serial then
  redis.call('HSET', recovery, me, '0')
end

redis.call('HSET', profiles, me, description)
redis.call('ZADD', nodes, now + life_ms, me)
redis.call('ZADD', offers, profile.takes_rooms and now + life_ms or 0, me)
redis.call('ZADD', reap_times, now + life_ms + FIRST_REAP_MS, me)
if previous and (first == 'first' or not profile.takes_rooms) then
  leave_pools(previous)
end
if profile.takes_rooms then
  for _, member in ipairs(memberships(profile)) do
    redis.call('ZADD', pools, 0, member)
  end
end
keep(offers, reap_times, requests, inbox, peer_rpc, unpack(KEYS, 1, OWN_KEYS - 1))
redis.call('EXPIRE', events, EVENTS_LIFE_S)

local function report_lost(record)
  publish(events, cjson.encode({
    event = 'closed',
    room = record.room,
    id = record.instance .. ':lost',
    instance = record.instance,
    node = record.node,
    epoch = record.epoch,
    unix_ms = now,
    reason = 'relay_lost',
    created_unix_ms = record.created_unix_ms,
    replay = record.replay or cjson.null,
  }))
end

local function due(set, limit)
  return redis.call('ZRANGEBYSCORE', set, '-inf', now, 'LIMIT', 0, limit)
end

for _, instance in ipairs(due(deadlines, SWEEP_ROOMS)) do
  local record = record_of(instance)
  redis.call('ZREM', deadlines, instance)
  local loss_ms = record and can_be_adopted(record)
    and earliest_loss(record.state == 'adopting' and record.from or record.node)
  if loss_ms and now < loss_ms then
    redis.call('ZADD', deadlines, loss_ms, instance)
  elseif record then
    drop(record)
    if record.state ~= 'ended' then
      report_lost(record)
    end
  end
end

local dead = life_ms ~= '0' and due(reap_times, 1)[1]
if dead then
  redis.call('ZADD', reap_times, now + REAP_EVERY_MS, dead)
end

return {
  not (previous and serial) and 'new' or was_live and 'renewed' or 'lapsed',
  tostring(redis.call('ZCOUNT', nodes, later, '+inf')),
  tostring(redis.call('ZCOUNT', offers, later, '+inf') - (profile.takes_rooms and 1 or 0)),
  '\t' .. table.concat(due(offers, -1), '\t') .. '\t',
  dead or '',
  previous and serial or '0',
  redis.call('HGET', recovery, me .. '\tedits') or '0',
}
