-- Takes a batch of instances. Gives each the owner's ownership and the record, or '' twice if there
-- is no such room or it has ended.
local wanted, results = column(0, 1), {}

load_records(wanted)
for _, instance in ipairs(wanted) do
  local record = record_of(instance)
  if record and record.state ~= 'ended' then
    append(results, ownership_of(record), record.text)
  else
    append(results, '', '')
  end
end
return results
