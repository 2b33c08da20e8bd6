-- Drops records whose deadlines have passed, and reports the rooms that had not ended as lost.
-- Returns 'more' if it is to be run again, or else ''; then the losses.
local PAGE_ROOMS = 250

local page, loss_times = due(deadlines, PAGE_ROOMS), {}
local results = { page[PAGE_ROOMS] and 'more' or '' }

-- If an adopter fails too, the next one needs its own time.
local function loss_time(record)
  local owner = record.state == 'adopting' and previous_owner(record) or record.node
  loss_times[owner] = loss_times[owner] or earliest_loss(owner)
  if record.state ~= 'adopting' or is_live(record.node) then
    return loss_times[owner]
  end
  return math.max(loss_times[owner], (redis.call('ZSCORE', nodes, record.node) or 0) + lost_after_ms)
end

call_with_all('ZREM', deadlines, page)
load_rooms(page)
for _, instance in ipairs(page) do
  local record = record_of(instance)
  if record and has_deadline(record) then
    if record.state == 'adopting' and ownership_of(record) ~= 'held' and is_live(record.node) then
      orphan(record)
    elseif can_be_adopted(record) and now < loss_time(record) then
      store(record, as_text(loss_time(record)))
    else
      drop(record)
      if record.state ~= 'ended' then
        report_lost(record, results)
      end
    end
  end
end
save()
return results
