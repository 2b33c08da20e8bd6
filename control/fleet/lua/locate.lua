-- Returns {the owner's tenure, the record} of a room that has not ended, or else {}.
local record = record_of(ARGV[3])

if not record or record.state == 'ended' then
  return {}
end
return { tenure_of(record), cjson.encode(record) }
