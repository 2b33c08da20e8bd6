-- Registers a batch of rooms as this node's. To replace an earlier epoch that is still held, a room
-- needs a `right`: a handover's deadline, or 'entitled' if Redis has granted it before. With
-- neither, it is a copy from a handover that was never committed.
-- Gives each 'superseded', 'registered', 'migrated' (from another run) or 'name_taken'; the record
-- that Redis now has, or ''; and the roster journal if it is wanted, or ''.
local VALUES = 3 -- the record, the right, and whether the journal is wanted

local function is_superseded(mine, stored, same_run, right)
  if same_run then
    return false
  elseif stored and tonumber(stored.epoch) >= tonumber(mine.epoch) then
    return true
  elseif tonumber(right) then
    return now >= tonumber(right)
  end
  return stored and right ~= 'entitled' and ownership_of(stored) == 'held'
end

-- Takes from the stored record what only Redis may know. True if that is another run's.
local function inherit(mine, stored, same_run)
  local was_adopted = stored.state == 'adopting'
  if mine.former_owners == '' then
    mine.former_owners = (same_run or was_adopted) and stored.former_owners
      or with_present_owner(stored)
  end
  if mine.close == '' then
    mine.close = stored.close
  end
  if mine.standby == '' and same_run and not was_adopted then
    mine.standby = stored.standby
  end
  return was_adopted or not same_run
end

local function take_name(mine)
  if holder_of(mine.room) == mine.instance then
    return true
  end
  local holder = record_of(holder_of(mine.room))
  if holder and holder.state ~= 'placing' then
    return false
  elseif holder then
    drop(holder)
  end
  set_holder(mine.room, mine.instance)
  return true
end

local function register(mine, right)
  local stored = record_of(mine.instance)
  local same_run = stored and stored.node == me and stored.epoch == mine.epoch
  if is_superseded(mine, stored, same_run, right) then
    return 'superseded', stored and stored.text or ''
  end
  -- Its closing event has removed the record already.
  if (same_run and stored.state == 'ended') or (not stored and mine.state == 'closed')
    or (not stored and mine.state == 'orphaned' and has_ended(mine.instance)) then
    return 'registered', mine.text
  end

  local migrated = stored and inherit(mine, stored, same_run)
  if migrated and not tonumber(right) then
    note_takeover_from(previous_owner(mine))
  end
  -- After a rollback, the run that this replaces may be alive, and no former owner of it.
  if stored and not same_run and not has_deadline(stored) and not tonumber(right) then
    note_edit_by_other(stored.node)
  end
  -- Joins are routed by name.
  if mine.offer ~= '' and (mine.close ~= '' or not take_name(mine)) then
    mine.offer = ''
  end
  if mine.state == 'orphaned' then
    orphan(mine)
  else
    store(mine)
  end
  if mine.close ~= '' then
    give_up_name(mine)
  elseif not take_name(mine) and not migrated then
    return 'name_taken', mine.text
  end
  return migrated and 'migrated' or 'registered', mine.text
end

local batch, wanted, names, want_journals = {}, {}, {}, {}
for i = 4, #ARGV - 1, VALUES do
  local mine, count = parse(ARGV[i]), #batch + 1
  batch[count], wanted[count], names[count] = mine, mine.instance, mine.room
  if ARGV[i + 2] ~= '' then
    append(want_journals, mine.instance)
  end
end
store_serial()
load_records(wanted)
load_holders(names)

local results, rights, journals = {}, column(1, VALUES), journal_fields(want_journals)
for i, mine in ipairs(batch) do
  local fields = journals[mine.instance]
  append(results, register(mine, rights[i]))
  append(results,
    fields and '[' .. table.concat(call_with_all('HMGET', instances, fields), ',') .. ']' or '')
end
save()
return results
