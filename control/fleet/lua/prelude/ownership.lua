
-- Who holds a room, who held it before, and when it is lost.
local ownerships, noted = {}, {} -- a batch's rooms mostly have the same owner

-- 'gone' if the run's dataplane is known to be, 'held' if its node is live and healthy, or
-- 'lapsed'.
local function ownership_of(run)
  local node = run.node
  local owner = profile_of(node)
  if run.state == 'orphaned' or (owner and owner.boot and owner.boot ~= run.boot) then
    return 'gone'
  end
  ownerships[node] = ownerships[node]
    or (owner and owner.healthy and is_live(node) and 'held' or 'lapsed')
  return ownerships[node]
end

-- The run's former owners, once its present one is among them.
local function with_present_owner(run)
  local FORMER_OWNERS_MAX = 8
  local earlier, present = run.former_owners, run.epoch .. ':' .. run.node
  if earlier == '' then
    return present
  elseif select(2, earlier:gsub(',', ',')) + 1 >= FORMER_OWNERS_MAX then
    earlier = earlier:match(',(.*)')
  end
  return earlier .. ',' .. present
end

local function previous_owner(run)
  return run.former_owners:match(':([^,]*)$') or run.node
end

-- Players keep what an adoption needs only once their room has had a standby.
local function can_be_adopted(run)
  return run.state ~= 'ended' and (run.epoch ~= '1' or run.standby ~= '')
end

local function orphan(instance, run)
  store(instance, in_state(run, 'orphaned'),
    as_text(now + (can_be_adopted(run) and lost_after_ms or 0)))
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

-- As recorder_json() gives it. If the room's control did not outlive it, the record has only the
-- file's path.
local function replay_of_lost(run, replay)
  local stem, parts = replay:match('^".*/([^/]*/[^/]*)%.replay"$'), {}
  if not stem then
    return replay ~= '' and replay or 'null'
  end
  for epoch, node in run.former_owners:gmatch('(%d+):([^,]*)') do
    append(parts, cjson.encode({ node = node, file = stem .. '.moved-' .. epoch }))
  end
  return '{"path":' .. replay .. ',"bytes":0,"complete":false,"frames_missing":0,"parts":['
    .. table.concat(parts, ',') .. '],"error":"The node died, so the counts are unknown"}'
end

local function ending_of_lost(instance, run)
  local held = redis.call('HGET', instances, held_ending_field(instance))
  local epoch, ending = (held or ''):match('^(.-)\t(.*)')
  if epoch == '' or (epoch == run.epoch and run.state == 'adopting') then
    return ending
  end
  local name, created_unix_ms, replay = description_of(instance):match('^(.-)\t.-\t(.-)\t(.-)\t')
  local event = cjson.encode({
    event = 'closed',
    room = name,
    id = instance .. ':lost',
    instance = instance,
    node = run.node,
    epoch = tonumber(run.epoch),
    unix_ms = now,
    reason = 'relay_lost',
    created_unix_ms = tonumber(created_unix_ms),
  })
  -- Added as text, since cjson would turn an empty array into an object.
  return event:sub(1, -2) .. ',"replay":' .. replay_of_lost(run, replay) .. '}'
end

-- Drops the record. Adds the event, the instance, the epoch and this script's serial number to
-- `results`, so that the caller can put the event back should Redis lose it.
local function report_lost(instance, results)
  local run = run_of(instance)
  local ending = ending_of_lost(instance, run)
  if is_first_note('serial') then
    store_serial()
  end
  drop(instance)
  publish(ending)
  note_end(instance)
  append(results, ending, instance)
  append(results, run.epoch, ARGV[#ARGV])
end
