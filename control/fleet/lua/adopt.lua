-- Names the node that is to take a room over, if no healthy node holds the run that the caller
-- found silent, or if the caller was named and has no space. Takes a batch. Gives each the new run,
-- or ''.
local VALUES = 6
local due_ms = as_text(now + lost_after_ms)
local former_owners_after = {} -- by run

-- Gives the next run's former owners, or false if this one is held.
local function take_from(run)
  if ownership_of(run) == 'held' then
    return false
  end
  note_edit_by_other(run.node)
  note_takeover_from(run.node)
  return with_present_owner(run)
end

local function adopt(instance, silent_epoch, node, boot, epoch, core)
  local run = run_of(instance)
  if not run or run.state == 'ended' or run.epoch ~= silent_epoch then
    return ''
  end
  local former_owners = run.state == 'adopting' and run.node == me and run.former_owners
    or former_owners_after[run] or take_from(run)
  if not former_owners then
    return ''
  end
  former_owners_after[run] = former_owners
  run = make_run('adopting', node, boot, epoch, core, run.close, run.standby, former_owners,
    run.offer)
  store(instance, run, due_ms)
  return run.text
end

local results = {}
load_runs(column(0, VALUES))
for i = 4, #ARGV - 1, VALUES do
  append(results, adopt(unpack(ARGV, i, i + VALUES - 1)))
end
save()
return results
