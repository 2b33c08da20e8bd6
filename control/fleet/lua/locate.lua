-- Takes a batch of instances. Gives each the owner's ownership and the record, or '' twice if there
-- is no such room or it has ended.
local OWNER = '^' .. ('[^\t]*\t'):rep(2) .. FIELD:rep(3)
local results, record = {}, {}

for i, text in ipairs(call_with_all('HMGET', instances, column(0, 1))) do
  -- Only what ownership depends on, since parsing would be most of this script's cost.
  record.state, record.node, record.boot = (text or ''):match(OWNER)
  local is_there = record.state and record.state ~= 'ended'
  results[2 * i - 1], results[2 * i] = is_there and ownership_of(record) or '', is_there and text or ''
end
return results
