
-- Rooms' records, whose text fleet/record.h describes. Beside a room's own states, a record can be
-- `placing` (a name that is reserved for a node), `orphaned` (its dataplane is gone), `adopting` (a
-- node is taking it over from its players) or `ended`.
--
-- A script reads records and names into these tables, changes them there, and ends with save(). So
-- a batch takes a few commands in all, and each item still sees what the earlier ones did.
local records, holders = {}, {} -- by instance and by name; false if there is none
local indexed_under = {} -- by instance: its node as Redis has it, or true if it has a deadline
local offered_as = {} -- by instance: its member of `offers`, as Redis has it
local changed_records, changed_holders, dropped, ends = {}, {}, {}, {}

local FIELD = '([^\t]*)\t' -- Lua matches this faster than '(.-)\t'
local RECORD = '^' .. FIELD:rep(11) .. '()'

local function parse(text)
  local instance, room, state, node, boot, epoch, core, close, standby, former_owners, offer, rest =
    text:match(RECORD)
  return {
    instance = instance, room = room, state = state, node = node, boot = boot, epoch = epoch,
    core = core, close = close, standby = standby, former_owners = former_owners, offer = offer,
    rest = text:sub(rest), text = text,
  }
end

-- Such a record counts among no node's rooms.
local function has_deadline(record)
  local state = record.state
  return state == 'adopting' or state == 'orphaned' or state == 'ended'
end

local function offer_of(record)
  return record and record.offer ~= '' and not has_deadline(record)
    and record.offer .. '\t' .. record.node .. '\t' .. record.instance or nil
end

local function load_records(wanted)
  for i, text in ipairs(call_with_all('HMGET', instances, wanted) or {}) do
    local record = text and parse(text)
    records[wanted[i]] = record
    indexed_under[wanted[i]] = record and (has_deadline(record) or record.node)
    offered_as[wanted[i]] = offer_of(record)
  end
end

local function load_holders(names)
  for i, instance in ipairs(call_with_all('HMGET', rooms, names) or {}) do
    holders[names[i]] = instance
  end
end

local function record_of(instance)
  if instance and records[instance] == nil then
    load_records({ instance })
  end
  return instance and records[instance]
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
  load_records(wanted)
  for _, instance in ipairs(wanted) do
    names[#names + 1] = records[instance] and records[instance].room or nil
  end
  load_holders(names)
end

local function set_holder(name, instance)
  holders[name], changed_holders[name] = instance, instance
end

local function give_up_name(record)
  if holder_of(record.room) == record.instance then
    set_holder(record.room, false)
  end
end

-- `due_ms` is text, and is for a record that has a deadline.
local function store(record, due_ms)
  record.text = record.instance .. '\t' .. record.room .. '\t' .. record.state .. '\t'
    .. record.node .. '\t' .. record.boot .. '\t' .. record.epoch .. '\t' .. record.core .. '\t'
    .. record.close .. '\t' .. record.standby .. '\t' .. record.former_owners .. '\t'
    .. record.offer .. '\t' .. record.rest
  record.due_ms = due_ms
  records[record.instance], changed_records[record.instance] = record, record
end

local function drop(record)
  give_up_name(record)
  records[record.instance], changed_records[record.instance] = false, false
  dropped[#dropped + 1] = record.instance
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
  return instance .. ':journal'
end

local function journal_field(instance, seat)
  return instance .. ':seat:' .. seat
end

-- A `closed` event that is the truth if no node goes on with the room, after a tab. Before the tab
-- is nothing if a run left it while closing or empty, or the epoch of an adoption during which a run
-- ended.
local function held_ending_field(instance)
  return instance .. ':ending'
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

local function save_records()
  local set, deleted, owned, disowned, timed, untimed = {}, {}, {}, {}, {}, {}
  for instance, record in pairs(changed_records) do
    local before, after = indexed_under[instance], record and (has_deadline(record) or record.node)
    if before == true and after ~= true then
      append(untimed, instance)
    elseif before and before ~= after then
      append(disowned, before .. '\t' .. instance)
    end
    if after == true then
      append(timed, record.due_ms, instance)
    elseif after then
      append(owned, '0', after .. '\t' .. instance)
    end
    append(record and set or deleted, instance, record and record.text or nil)
    indexed_under[instance] = after
  end
  call_with_all('HDEL', instances, deleted)
  call_with_all('ZREM', node_rooms, disowned)
  call_with_all('ZREM', deadlines, untimed)
  call_with_all('HSET', instances, set)
  call_with_all('ZADD', node_rooms, owned)
  call_with_all('ZADD', deadlines, timed)
end

local function save_offers()
  local made, withdrawn = {}, {}
  for instance, record in pairs(changed_records) do
    local before, after = offered_as[instance], offer_of(record)
    if before ~= after then
      append(withdrawn, before)
      append(made, after and '0', after)
      offered_as[instance] = after
    end
  end
  call_with_all('ZREM', offers, withdrawn)
  call_with_all('ZADD', offers, made)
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
  local endings = {}
  for i, instance in ipairs(dropped) do
    endings[i] = held_ending_field(instance)
  end
  call_with_all('HDEL', instances, endings)
  for instance, fields in pairs(journal_fields(dropped)) do
    redis.call('HDEL', instances, journal_index(instance), unpack(fields))
  end
  save_records()
  save_offers()
  save_holders()
  save_ends()
  changed_records, changed_holders, dropped, ends = {}, {}, {}, {}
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
