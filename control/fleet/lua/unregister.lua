-- Takes a batch of instances that are registered as this node's, and that its dataplane does not
-- have. Gives them up.
local wanted = column(0, 1)

load_records(wanted)
for _, instance in ipairs(wanted) do
  local record = record_of(instance)
  if record and record.node == me and record.state == 'placing' then
    drop(record)
  elseif record and record.node == me and not has_deadline(record) then
    orphan(record)
  end
end
save()
