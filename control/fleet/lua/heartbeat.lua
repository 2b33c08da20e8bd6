-- Renews this node's lease, or ends it if `life_ms` is 0, and hands out the housekeeping.
-- `conflict` is 'refused' from a control that has seen another host renew this name's lease, or
-- the boot id of a dataplane that had the name and was found dead, or ''.
-- `listing` is not empty while this node has rooms to register that Redis lost, and
-- `catching_up` while it has anything to write after a gap.
-- Returns {'earlier' or 'later', the format that the keys are in}; {'taken', the other host's
-- profile, when its lease lapses or '' if it has}; or {'new', 'lapsed' or 'renewed', then what
-- lease.h's struct heartbeat has from `live_count` on}.
local reap_times, requests, inbox, peer_rpc, format, upgrade = unpack(KEYS, OWN_KEYS)
local conflict, life_ms, description, first, listing, catching_up = unpack(ARGV, 4)

local FIRST_REAP_MS, REAP_EVERY_MS = 500, 2000
local LISTING_MS = 900 -- until after the next heartbeat

local refusal = check_format(format, upgrade, reap_times)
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

local evicted = check_eviction()
if not was_live and count_live() == 0 then
  redis.call('HSET', recovery, RESUMED, now)
end
local serial = redis.call('HGET', recovery, me)
if listing ~= '' or (not serial and profile.rooms > 0) then
  redis.call('HSET', recovery, LISTING, now + LISTING_MS)
end
if catching_up ~= '' or first == 'first' or not (was_live and serial) then
  redis.call('HSET', recovery, CATCHING_UP, now + LISTING_MS)
end
if not serial then
  redis.call('HSET', recovery, me, '0')
end

if first == 'first' or not (previous and was_live) or previous.state ~= profile.state
  or previous.takes_rooms ~= profile.takes_rooms or previous.boot ~= profile.boot
  or previous.gateway_hints ~= profile.gateway_hints then
  redis.call('HSET', recovery, CHANGED, clock[1] .. '.' .. clock[2])
end
redis.call('HSET', profiles, me, description)
redis.call('ZADD', nodes, now + life_ms, me)
redis.call('ZADD', reap_times, now + life_ms + FIRST_REAP_MS, me)
if previous and (first == 'first' or not profile.takes_rooms) then
  leave_pools(previous)
end
if profile.takes_rooms then
  for _, member in ipairs(memberships(profile)) do
    redis.call('ZADD', pools, 0, member)
  end
end
keep(reap_times, requests, inbox, peer_rpc, nodes, profiles, pools, turns, instances, rooms,
  room_names, node_rooms, deadlines, recovery, offers, ended_rooms)
redis.call('EXPIRE', events, EVENTS_LIFE_S)

local dead = life_ms ~= '0' and due(reap_times, 1)[1]
if dead then
  redis.call('ZADD', reap_times, now + REAP_EVERY_MS, dead)
end

return {
  not (previous and serial) and 'new' or was_live and 'renewed' or 'lapsed',
  as_text(count_live()),
  fleet_version(),
  dead or '',
  previous and serial or '0',
  redis.call('HGET', recovery, me .. '\tedits') or '0',
  as_text(now),
  due(deadlines, 1)[1] and 'overdue' or '',
  evicted or '',
}
