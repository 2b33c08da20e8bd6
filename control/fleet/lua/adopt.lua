-- Makes this node a room's owner, if no healthy node holds the run that the caller found silent.
-- `location` has the members of the record that change. Returns {'adopting', the record}, or {}.
local instance, silent_epoch, location = unpack(ARGV, 4)

local record = record_of(instance)
if not record or record.state == 'ended' or record.epoch ~= tonumber(silent_epoch)
    or ownership_of(record) == 'held' then
  return {}
end
unindex(record)
record.from, record.state, record.due_ms = record.node, 'adopting', now + lost_after_ms
for member, value in pairs(cjson.decode(location)) do
  record[member] = value
end
return { 'adopting', store(record) }
