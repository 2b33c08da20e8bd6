-- Names the node that is to take a room over, if no healthy node holds the run that the caller
-- found silent, or if the caller was named and has no space. Gives each the new run, or ''.
-- Takes a batch. Each has an instance and a request: the silent run's epoch, then the next one's
-- node, boot, epoch and core, with tabs between.
local VALUES = 2
local REQUEST = '^' .. ('([^\t]*)\t'):rep(4) .. '(.*)'

-- Gives the next run's former owners, or false if this one is held.
local function take_from(run)
  if ownership_of(run) == 'held' then
    return false
  end
  note_edit_by_other(run.node)
  note_takeover_from(run.node)
  return with_present_owner(run)
end

local next_run = memoized(function(run, request)
  local silent_epoch, node, boot, epoch, core = request:match(REQUEST)
  if run.state == 'ended' or run.epoch ~= silent_epoch then
    return false
  end
  local former_owners = run.state == 'adopting' and run.node == me and run.former_owners
    or take_from(run)
  return former_owners and make_run('adopting', node, boot, epoch, core, run.close, run.standby,
    former_owners, run.offer, run.needs)
end)

local wanted, due_ms, results = column(0, VALUES), as_text(now + lost_after_ms), {}
load_runs(wanted)
for i, instance in ipairs(wanted) do
  local run = run_of(instance)
  run = run and next_run(run, ARGV[3 + VALUES * i])
  if run then
    store(instance, run, due_ms)
  end
  results[i] = run and run.text or ''
end
save()
return results
