-- Makes this node a room's owner, if nobody vouches for the run that the caller found silent.
-- `place` has the members of the record that change. Returns {'adopting', the record}, or {}.
local instance, silent_epoch, place, lost_after_ms = unpack(ARGV, 3)

local record = record_of(instance)
if not record or record.state == 'ended' or record.epoch ~= tonumber(silent_epoch)
    or ownership_of(record) == 'held' then
  return {}
end
unindex(record)
record.from, record.state, record.due_ms = record.node, 'adopting', now + lost_after_ms
for member, value in pairs(cjson.decode(place)) do
  record[member] = value
end
return { 'adopting', store(record) }
