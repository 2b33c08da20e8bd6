-- Drops records whose deadlines have passed, and reports the rooms that had not ended as lost.
-- Returns 'more' if it is to be run again, or else ''; then the losses.
local PAGE_ROOMS = 250

local page, loss_times = due(deadlines, PAGE_ROOMS), {}
local results = { page[PAGE_ROOMS] and 'more' or '' }

-- If an adopter fails too, the next one needs its own time.
local function loss_time(run)
  local owner = run.state == 'adopting' and previous_owner(run) or run.node
  loss_times[owner] = loss_times[owner] or earliest_loss(owner)
  if run.state ~= 'adopting' or is_live(run.node) then
    return loss_times[owner]
  end
  return math.max(loss_times[owner], (redis.call('ZSCORE', nodes, run.node) or 0) + lost_after_ms)
end

call_with_all('ZREM', deadlines, page)
load_rooms(page)
for _, instance in ipairs(page) do
  local run = run_of(instance)
  if run and run.has_deadline then
    if run.state == 'adopting' and ownership_of(run) ~= 'held' and is_live(run.node) then
      orphan(instance, run)
    elseif can_be_adopted(run) and now < loss_time(run) then
      store(instance, run, as_text(loss_time(run)))
    elseif run.state == 'ended' then
      drop(instance)
    else
      report_lost(instance, results)
    end
  end
end
save()
return results
