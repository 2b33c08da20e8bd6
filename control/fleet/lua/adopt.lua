-- Names the node that is to take a room over, if no healthy node holds the run that the caller found
-- silent, or if the caller was named and has no space. `location` has the members of the record that
-- change. Returns {'adopting', the record}, or {}.
local instance, silent_epoch, location = unpack(ARGV, 4)

local record = record_of(instance)
if not record or record.state == 'ended' or record.epoch ~= tonumber(silent_epoch) then
  return {}
elseif record.state ~= 'adopting' or record.node ~= me then
  if ownership_of(record) == 'held' then
    return {}
  end
  note_edit_by_other(record.node)
  note_takeover_from(record.node)
  record.from = record.node
end
unindex(record)
record.state, record.due_ms = 'adopting', now + lost_after_ms
for member, value in pairs(cjson.decode(location)) do
  record[member] = value
end
return { 'adopting', store(record) }
