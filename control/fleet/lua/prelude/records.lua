
-- Rooms' records. Each is a run and a description, which are fields of their own, so that a change
-- of owner reads and writes only a few bytes.
--
-- A script reads records and names into these tables, changes them there, and ends with save(). So
-- a batch takes a few commands in all, and each item still sees what the earlier ones did.
local runs, saved_runs, descriptions = {}, {}, {} -- by instance; false if there is none
local holders = {} -- by name; false if there is none
local changed_runs = {} -- by instance: the run's deadline, or false
local changed_holders, changed_fields, dropped, ends = {}, {}, {}, {}

-- A reservation's instance holds a room's name, which may have any character but a control one.
local function description_field(instance)
  return instance .. '\troom'
end

local function load_runs(wanted)
  for i, text in ipairs(call_with_all('HMGET', instances, wanted) or {}) do
    local instance, run = wanted[i], text and parse_run(text)
    runs[instance], saved_runs[instance] = run, run
  end
end

local function load_descriptions(wanted)
  local fields = {}
  for i, instance in ipairs(wanted) do
    fields[i] = description_field(instance)
  end
  for i, text in ipairs(call_with_all('HMGET', instances, fields) or {}) do
    descriptions[wanted[i]] = text
  end
end

local function load_holders(names)
  for i, instance in ipairs(call_with_all('HMGET', rooms, names) or {}) do
    holders[names[i]] = instance
  end
end

local function run_of(instance)
  if instance and runs[instance] == nil then
    load_runs({ instance })
  end
  return instance and runs[instance]
end

-- A room that has ended has none.
local function description_of(instance)
  if descriptions[instance] == nil then
    load_descriptions({ instance })
  end
  return descriptions[instance]
end

local function name_in(description)
  return description and description:match('^[^\t]*')
end

local function name_of(instance)
  return name_in(description_of(instance))
end

-- The instance that has the name.
local function holder_of(name)
  if holders[name] == nil then
    load_holders({ name })
  end
  return holders[name]
end

-- Loads the records, and the holders of their names.
local function load_rooms(wanted)
  local names = {}
  load_runs(wanted)
  load_descriptions(wanted)
  for _, instance in ipairs(wanted) do
    names[#names + 1] = name_of(instance) or nil
  end
  load_holders(names)
end

local function set_holder(name, instance)
  holders[name], changed_holders[name] = instance, instance
end

local function give_up_name(instance, name)
  if name and holder_of(name) == instance then
    set_holder(name, false)
  end
end

-- `due_ms` is text, and is for a run that has a deadline.
local function store(instance, run, due_ms)
  runs[instance], changed_runs[instance] = run, due_ms or false
end

local function describe(instance, description)
  descriptions[instance] = description
  append(changed_fields, description_field(instance), description)
end

local function drop(instance)
  give_up_name(instance, name_of(instance))
  store(instance, false)
  append(dropped, instance)
end

-- So that a player's checkpoint can't bring the room back. It outlasts fleet/takeover_policy.h's
-- recent ones.
local function note_end(instance)
  local END_LIFE_MS = 300000
  append(ends, ends[1] or as_text(now + END_LIFE_MS), instance)
end

local function has_ended(instance)
  return redis.call('ZSCORE', ended_rooms, instance)
end

-- A field for each seat in the roster journal keeps a ticket cheap in a large room. This one lists
-- those seats, in the order of their first changes.
local function journal_index(instance)
  return instance .. '\tjournal'
end

local function journal_field(instance, seat)
  return instance .. '\tseat\t' .. seat
end

-- A `closed` event that is the truth if no node goes on with the room, after a tab. Before the tab
-- is nothing if a run left it while closing or empty, or the epoch of an adoption during which a run
-- ended.
local function held_ending_field(instance)
  return instance .. '\tending'
end

-- By instance, the fields of each journal that is not empty.
local function journal_fields(wanted)
  local indexes, found = {}, {}
  for i, instance in ipairs(wanted) do
    indexes[i] = journal_index(instance)
  end
  for i, seats in ipairs(call_with_all('HMGET', instances, indexes) or {}) do
    if seats then
      local fields = {}
      for seat in seats:gmatch('%d+') do
        fields[#fields + 1] = journal_field(wanted[i], seat)
      end
      found[wanted[i]] = fields
    end
  end
  return found
end

-- The room's member of `offers`, or nil.
local function offer_of(instance, run)
  return run and run.is_offered and run.offer .. '\t' .. run.node .. '\t' .. instance or nil
end

local function delete_dropped()
  local fields = {}
  for _, instance in ipairs(dropped) do
    append(fields, description_field(instance), held_ending_field(instance))
    append(fields, not runs[instance] and instance or nil)
  end
  call_with_all('HDEL', instances, fields)
  for instance, seats in pairs(journal_fields(dropped)) do
    redis.call('HDEL', instances, journal_index(instance), unpack(seats))
  end
end

local function save_runs()
  local owned, disowned, timed, untimed, offered, withdrawn = {}, {}, {}, {}, {}, {}
  for instance, due_ms in pairs(changed_runs) do
    local before, after = saved_runs[instance], runs[instance]
    if before and before.has_deadline and not due_ms then
      append(untimed, instance)
    elseif before and before.owner and before.owner ~= (after and after.owner) then
      append(disowned, before.owner .. '\t' .. instance)
    end
    if due_ms then
      append(timed, due_ms, instance)
    elseif after then
      append(owned, '0', after.owner .. '\t' .. instance)
    end
    local old_offer, offer = offer_of(instance, before), offer_of(instance, after)
    if old_offer ~= offer then
      append(withdrawn, old_offer)
      append(offered, offer and '0', offer)
    end
    if after and after ~= before then
      append(changed_fields, instance, after.text)
    end
    saved_runs[instance] = after
  end
  call_with_all('ZREM', node_rooms, disowned)
  call_with_all('ZREM', deadlines, untimed)
  call_with_all('ZREM', offers, withdrawn)
  call_with_all('HSET', instances, changed_fields)
  call_with_all('ZADD', node_rooms, owned)
  call_with_all('ZADD', deadlines, timed)
  call_with_all('ZADD', offers, offered)
end

local function save_holders()
  local set, listed, deleted = {}, {}, {}
  for name, instance in pairs(changed_holders) do
    if instance then
      append(set, name, instance)
      append(listed, '0', name)
    else
      append(deleted, name)
    end
  end
  call_with_all('HDEL', rooms, deleted)
  call_with_all('ZREM', room_names, deleted)
  call_with_all('HSET', rooms, set)
  call_with_all('ZADD', room_names, listed)
end

local function save_ends()
  if ends[1] then
    call_with_all('ZREM', ended_rooms, due(ended_rooms, as_text(#ends)))
    call_with_all('ZADD', ended_rooms, ends)
  end
end

local function save()
  delete_dropped()
  save_runs()
  save_holders()
  save_ends()
  changed_runs, changed_holders, changed_fields, dropped, ends = {}, {}, {}, {}, {}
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
