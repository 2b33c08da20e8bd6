-- Takes a batch of instances. Gives each the owner's ownership and the record; or 'ended', or 'none'
-- if Redis knows nothing of it, and ''.
local OWNER = '^' .. ('[^\t]*\t'):rep(2) .. FIELD:rep(3)
local wanted, results, record = column(0, 1), {}, {}

for i, text in ipairs(call_with_all('HMGET', instances, wanted)) do
  -- Only what ownership depends on, since parsing would be most of this script's cost.
  record.state, record.node, record.boot = (text or ''):match(OWNER)
  if record.state and record.state ~= 'ended' then
    results[2 * i - 1], results[2 * i] = ownership_of(record), text
  else
    results[2 * i - 1], results[2 * i] = (text or has_ended(wanted[i])) and 'ended' or 'none', ''
  end
end
return results
