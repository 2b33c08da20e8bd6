-- Reports as lost the rooms that a dead node had under the boot id `boot`.
-- Returns {the instance to go on after, or '' at the end; then the losses}, or {} if it gave up none.
local dead, boot, after = unpack(ARGV, 4)
local PAGE_ROOMS = 250

local lapsed_ms = tonumber(redis.call('ZSCORE', nodes, dead) or 0)
if now < math.max(lapsed_ms + lost_after_ms, earliest_loss(dead)) then
  return {}
end
local page = instances_of(dead, after, PAGE_ROOMS)
if not page[1] and after == '' then
  return {}
end
local results = { page[PAGE_ROOMS] or '' }
note_edit_by_other(dead)
load_rooms(page)
for _, instance in ipairs(page) do
  local run = run_of(instance)
  if run and run.state == 'placing' then
    drop(instance)
  elseif run and run.boot == boot then
    report_lost(instance, results)
  end
end
save()
return results
