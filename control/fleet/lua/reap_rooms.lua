-- Has the next heartbeat report as lost the rooms that a dead node had under the boot id `boot`.
-- Returns {the instance to go on after}, or {} at the end.
local dead, boot, after = unpack(ARGV, 4)
local PAGE_ROOMS = 500

if is_live(dead) or now < earliest_loss(dead) then
  return {}
end
note_edit_by_other(dead)
local page = instances_of(dead, after, PAGE_ROOMS)
for _, instance in ipairs(page) do
  local record = record_of(instance)
  if record and (record.boot == boot or record.state == 'placing') then
    orphan(record, 0)
  end
end
return { page[PAGE_ROOMS] }
