-- Registers a batch of rooms as this node's. To replace an earlier epoch that is still held, a room
-- needs a `right`: a handover's deadline, or 'entitled' if Redis has granted it before. With
-- neither, it is a copy from a handover that was never committed.
-- Gives each 'superseded', 'registered', 'migrated' (from another run) or 'name_taken'; the run
-- that Redis now has, or ''; and the roster journal if it is wanted, or ''.
-- Each has an instance, a run, a description, a right, an ending, and whether the journal is wanted.
local VALUES = 6

local function is_same_run(mine, stored)
  return stored.node == me and stored.epoch == mine.epoch
end

local function is_superseded(mine, stored, right)
  if stored and tonumber(stored.epoch) >= tonumber(mine.epoch) then
    return true
  elseif tonumber(right) then
    return now >= tonumber(right)
  end
  return stored and right ~= 'entitled' and ownership_of(stored) == 'held'
end

local function take_name(instance, name)
  local holder = holder_of(name)
  if holder == instance then
    return true
  end
  local run = run_of(holder)
  if run and run.state ~= 'placing' then
    return false
  elseif run then
    drop(holder)
  end
  set_holder(name, instance)
  return true
end

-- The run, with what only Redis may know.
local merge = memoized(function(mine, stored)
  local close, standby, former_owners = mine.close, mine.standby, mine.former_owners
  local same_run, was_adopted = is_same_run(mine, stored), stored.state == 'adopting'
  if former_owners == '' then
    former_owners = (same_run or was_adopted) and stored.former_owners or with_present_owner(stored)
  end
  if close == '' then
    close = stored.close
  end
  if standby == '' and same_run and not was_adopted then
    standby = stored.standby
  end
  return make_run(mine.state, mine.node, mine.boot, mine.epoch, mine.core, close, standby,
    former_owners, mine.offer, mine.needs)
end)

local function without_offer(run)
  return make_run(run.state, run.node, run.boot, run.epoch, run.core, run.close, run.standby,
    run.former_owners, '', run.needs)
end

local noted_runs = {}

-- For a room that has come without a handover.
local function note_takeover(run, stored, same_run)
  if not noted_runs[run] then
    noted_runs[run] = true
    note_takeover_from(previous_owner(run))
  end
  -- After a rollback, the run that this replaces may be alive, and no former owner of it.
  if not same_run and stored.owner then
    note_edit_by_other(stored.owner)
  end
end

-- A `closed` event to hold; 'void' to hold none; or '' if control knows nothing of either.
local function hold_ending(instance, ending)
  if ending == 'void' then
    redis.call('HDEL', instances, held_ending_field(instance))
  elseif ending ~= '' then
    redis.call('HSET', instances, held_ending_field(instance), '\t' .. ending)
  end
end

local function register(name, instance, text, description, right, ending)
  local mine, stored = parse_run(text), run_of(instance)
  local same_run = stored and is_same_run(mine, stored)
  if not same_run and is_superseded(mine, stored, right) then
    return 'superseded', stored and stored.text or ''
  end
  -- Its closing event has removed the record already.
  if (same_run and stored.state == 'ended') or (not stored and mine.state == 'closed')
    or (not stored and mine.state == 'orphaned' and has_ended(instance)) then
    return 'registered', text
  end

  local is_closing = mine.close ~= '' or (stored and stored.close ~= '')
  local has_name = not is_closing and take_name(instance, name)
  local run = stored and merge(mine, stored) or mine
  -- Joins are routed by name.
  if not has_name then
    run = without_offer(run)
  end
  local migrated = stored and (stored.state == 'adopting' or not same_run)
  if migrated and not tonumber(right) then
    note_takeover(run, stored, same_run)
  end
  if run.state == 'orphaned' then
    orphan(instance, run)
  else
    store(instance, run)
  end
  describe(instance, description)
  hold_ending(instance, ending)
  if is_closing then
    give_up_name(instance, name)
  elseif not has_name and not migrated then
    return 'name_taken', run.text
  end
  return migrated and 'migrated' or 'registered', run.text
end

local names, want_journals = {}, {}
for i = 4, #ARGV - 1, VALUES do
  append(names, name_in(ARGV[i + 2]))
  if ARGV[i + 5] ~= '' then
    append(want_journals, ARGV[i])
  end
end
store_serial()
load_runs(column(0, VALUES))
load_holders(names)

local results, journals = {}, journal_fields(want_journals)
for i, name in ipairs(names) do
  local first = 4 + (i - 1) * VALUES
  local fields = journals[ARGV[first]]
  results[3 * i - 2], results[3 * i - 1] = register(name, unpack(ARGV, first, first + 4))
  results[3 * i] =
    fields and '[' .. table.concat(call_with_all('HMGET', instances, fields), ',') .. ']' or ''
end
save()
return results
