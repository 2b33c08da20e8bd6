-- Drops records whose deadlines have passed, and reports the rooms that had not ended as lost.
-- Returns {'more'} if it is to be run again, or else {}.
local PAGE_ROOMS = 250

local page, loss_times = due(deadlines, PAGE_ROOMS), {}

local function loss_time(record)
  local owner = record.state == 'adopting' and previous_owner(record) or record.node
  loss_times[owner] = loss_times[owner] or earliest_loss(owner)
  return loss_times[owner]
end

call_with_all('ZREM', deadlines, page)
load_rooms(page)
for _, instance in ipairs(page) do
  local record = record_of(instance)
  if record and has_deadline(record) then
    if record.state == 'adopting' and ownership_of(record) ~= 'held' then
      orphan(record) -- its adopter has failed too, and the next one needs its own time
    elseif can_be_adopted(record) and now < loss_time(record) then
      store(record, as_text(loss_time(record)))
    else
      drop(record)
      if record.state ~= 'ended' then
        report_lost(record)
      end
    end
  end
end
save()
return { page[PAGE_ROOMS] and 'more' }
