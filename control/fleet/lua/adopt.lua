-- Names the node that is to take a room over, if no healthy node holds the run that the caller found
-- silent, or if the caller was named and has no space. Takes a batch. Gives each the record, or ''.
local VALUES = 6
local due_ms = as_text(now + lost_after_ms)

local function adopt(instance, silent_epoch, node, boot, epoch, core)
  local record = record_of(instance)
  if not record or record.state == 'ended' or record.epoch ~= silent_epoch then
    return ''
  elseif record.state ~= 'adopting' or record.node ~= me then
    if ownership_of(record) == 'held' then
      return ''
    end
    note_edit_by_other(record.node)
    note_takeover_from(record.node)
    record.former_owners = with_present_owner(record)
  end
  record.state, record.node, record.boot, record.epoch, record.core =
    'adopting', node, boot, epoch, core
  store(record, due_ms)
  return record.text
end

local results = {}
load_records(column(0, VALUES))
for i = 4, #ARGV - 1, VALUES do
  append(results, adopt(unpack(ARGV, i, i + VALUES - 1)))
end
save()
return results
