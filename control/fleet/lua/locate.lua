-- Returns {the owner's ownership, the record} of a room that has not ended, or else {}.
local record = record_of(ARGV[4])

if not record or record.state == 'ended' then
  return {}
end
return { ownership_of(record), cjson.encode(record) }
