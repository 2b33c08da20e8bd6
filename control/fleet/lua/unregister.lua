-- Gives up a room that is registered as this node's, and that its dataplane does not have.
local instance = ARGV[4]

local record = record_of(instance)
if record and record.node == me and not record.due_ms then
  orphan(record, lost_after_ms)
end
