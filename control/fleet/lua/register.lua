-- Registers a room as this node's, and sees that it has a standby. To replace an earlier epoch that
-- is still held, it needs a `right`: a handover's deadline, or 'entitled' if Redis has granted it
-- before. With neither, it is a copy from a handover that was never committed.
-- Returns {'superseded', the other's record}, or {'registered', 'migrated' (from another run) or
-- 'name_taken'; the record; the standby's profile or ''; the roster journal or ''}.
local summary, right, wants_journal = unpack(ARGV, 4)

store_serial()
local mine = cjson.decode(summary)
local stored = record_of(mine.instance)
local same_run = stored and stored.node == me and stored.epoch == mine.epoch
local deadline = tonumber(right)

local function is_superseded()
  if stored and stored.epoch >= mine.epoch then
    return not same_run
  elseif deadline then
    return now >= deadline
  end
  return stored and right ~= 'entitled' and ownership_of(stored) == 'held'
end

if is_superseded() then
  return { 'superseded', cjson.encode(stored or {}) }
end
-- Its closing event has removed the record already.
if (stored and stored.state == 'ended' and same_run) or (not stored and mine.state == 'closed') then
  return { 'registered', summary }
end

local result = 'registered'
if stored then
  unindex(stored)
  mine.close = stored.close
  if stored.state == 'adopting' or not same_run then
    result, mine.from = 'migrated', stored.state == 'adopting' and stored.from or stored.node
    mine.cause = deadline and 'drain' or 'failover'
    if not deadline then
      note_takeover_from(mine.from)
    end
  elseif mine.standby == cjson.null then
    mine.standby = stored.standby
  end
end

local function find_standby()
  local present = type(mine.standby) == 'string' and profile_of(mine.standby)
  if present and present.takes_rooms
      and is_eligible(present, { labels = mine.labels, excluded = '' }) then
    return present
  end
  return choose_peer(mine, '', 'standby')
end

local function find_name()
  local holder = holder_of(mine.room)
  if holder and holder.instance == mine.instance then
    return true
  elseif holder and holder.state ~= 'placing' then
    return false
  elseif holder then
    -- Only the reservation goes: its name stays in the list.
    unindex(holder)
    redis.call('HDEL', instances, holder.instance)
    redis.call('HSET', rooms, mine.room, mine.instance)
    return true
  end
  take_name(mine)
  return true
end

local function journal()
  local texts = {}
  for seat in journal_seats(mine.instance) do
    texts[#texts + 1] = redis.call('HGET', instances, journal_field(mine.instance, seat))
  end
  return texts[1] and '[' .. table.concat(texts, ',') .. ']'
end

local standby
mine.close = mine.close or mine.state == 'closing' or mine.state == 'closed' or nil
if mine.state == 'orphaned' then
  mine.due_ms = adoption_deadline(mine, lost_after_ms)
elseif not mine.close then
  standby = find_standby()
  mine.standby = standby and standby.node or mine.standby
end
if mine.close then
  give_up_name(mine)
elseif not find_name() and result == 'registered' then
  result = 'name_taken'
end

return {
  result,
  store(mine),
  standby and redis.call('HGET', profiles, standby.node) or '',
  wants_journal ~= '' and journal() or '',
}
