
-- Nodes of different formats never share a fleet. Returns a heartbeat's refusal, or nil once the
-- keys are in this release's format.
local function check_format(format, upgrade, reap_times)
  -- Of all that controls keep in Redis or send through it.
  local FORMAT = '2'
  -- After an outage of Redis every lease has lapsed, so their silence counts only while a node
  -- keeps asking.
  local QUIET_MS, ASKED_WITHIN_MS = 5000, '1000'

  local stored = redis.call('GET', format) or FORMAT
  if stored ~= FORMAT then
    if (tonumber(stored) or math.huge) > tonumber(FORMAT) then
      return { 'later', stored }
    elseif redis.call('ZCOUNT', nodes, now, '+inf') > 0 then
      redis.call('DEL', upgrade)
      return { 'earlier', stored }
    end
    local quiet_since = redis.call('GET', upgrade) or now
    redis.call('SET', upgrade, quiet_since, 'PX', ASKED_WITHIN_MS)
    if now < quiet_since + QUIET_MS then
      return { 'earlier', stored }
    end
    -- Its nodes stay as dead ones, so that the reaper takes over the requests that they held.
    redis.call('DEL', upgrade, profiles, pools, turns, instances, rooms, room_names, node_rooms,
      deadlines, offers)
    for _, node in ipairs(redis.call('ZRANGE', nodes, 0, -1)) do
      redis.call('ZADD', reap_times, now, node)
    end
  end
  redis.call('SET', format, FORMAT, 'EX', FLEET_LIFE_S)
end
