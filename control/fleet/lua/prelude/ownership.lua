
-- Who holds a room, who held it before, and when it is lost.
local ownerships, noted = {}, {} -- a batch's rooms mostly have the same owner

-- 'gone' if the room's dataplane is known to be, 'held' if its node is live and healthy, or
-- 'lapsed'.
local function ownership_of(record)
  local node = record.node
  local owner = profile_of(node)
  if record.state == 'orphaned' or (owner and owner.boot and owner.boot ~= record.boot) then
    return 'gone'
  end
  ownerships[node] = ownerships[node]
    or (owner and owner.healthy and is_live(node) and 'held' or 'lapsed')
  return ownerships[node]
end

-- The record's former owners, once its present one is among them.
local function with_present_owner(record)
  local FORMER_OWNERS_MAX = 8
  local earlier, present = record.former_owners, record.epoch .. ':' .. record.node
  if earlier == '' then
    return present
  elseif select(2, earlier:gsub(',', ',')) + 1 >= FORMER_OWNERS_MAX then
    earlier = earlier:match(',(.*)')
  end
  return earlier .. ',' .. present
end

local function previous_owner(record)
  return record.former_owners:match(':([^,]*)$') or record.node
end

-- Players keep what an adoption needs only once their room has had a standby.
local function can_be_adopted(record)
  return record.state ~= 'ended' and (record.epoch ~= '1' or record.standby ~= '')
end

local function orphan(record)
  record.state = 'orphaned'
  store(record, as_text(now + (can_be_adopted(record) and lost_after_ms or 0)))
end

-- No takeover is possible while Redis is away, so the time for one starts again when it is back.
-- And thousands take their time, so none is lost while the node's other rooms make progress.
local function earliest_loss(node)
  local PROGRESS_WITHIN_MS = math.min(5000, lost_after_ms)
  return math.max(recovery_number(RESUMED) + lost_after_ms,
    recovery_number(node .. '\talive') + lost_after_ms,
    recovery_number(node .. '\ttakeover') + PROGRESS_WITHIN_MS)
end

local function is_first_note(field)
  local is_first = not noted[field]
  noted[field] = true
  return is_first
end

local function note_takeover_from(node)
  if is_first_note(node .. '\ttakeover') then
    redis.call('HSET', recovery, node .. '\ttakeover', as_text(now))
  end
end

-- Makes the node list all its rooms again, should it turn out to be alive.
local function note_edit_by_other(node)
  if is_first_note(node .. '\tedits') then
    redis.call('HINCRBY', recovery, node .. '\tedits', '1')
  end
end

-- As JSON. If the room's control did not outlive it, the record has only the file's path.
local function replay_of_lost(record, replay)
  local stem, parts = replay:match('^".*/([^/]*/[^/]*)%.replay"$'), {}
  if not stem then
    return replay ~= '' and replay or 'null'
  end
  for epoch, node in record.former_owners:gmatch('(%d+):([^,]*)') do
    append(parts, cjson.encode({ node = node, file = stem .. '.moved-' .. epoch }))
  end
  return '{"path":' .. replay .. ',"bytes":0,"complete":false,"frames_missing":0,"parts":['
    .. table.concat(parts, ',') .. '],"error":"The node died, so the counts are unknown"}'
end

local function ending_of_lost(record)
  local held = redis.call('HGET', instances, held_ending_field(record.instance))
  local epoch, ending = (held or ''):match('^(.-)\t(.*)')
  if epoch == '' or (epoch == record.epoch and record.state == 'adopting') then
    return ending
  end
  local created_unix_ms, replay = record.rest:match('^(.-)\t(.-)\t')
  local event = cjson.encode({
    event = 'closed',
    room = record.room,
    id = record.instance .. ':lost',
    instance = record.instance,
    node = record.node,
    epoch = tonumber(record.epoch),
    unix_ms = now,
    reason = 'relay_lost',
    created_unix_ms = tonumber(created_unix_ms),
  })
  -- Added as text, since cjson would turn an empty array into an object.
  return event:sub(1, -2) .. ',"replay":' .. replay_of_lost(record, replay) .. '}'
end

-- Adds the event, the instance, the epoch and this script's serial number to `results`, so that the
-- caller can put the event back should Redis lose it.
local function report_lost(record, results)
  local ending = ending_of_lost(record)
  if is_first_note('serial') then
    store_serial()
  end
  publish(ending)
  note_end(record.instance)
  append(results, ending, record.instance)
  append(results, record.epoch, ARGV[#ARGV])
end
