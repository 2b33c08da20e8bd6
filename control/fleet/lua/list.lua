-- Returns the number of rooms in the fleet, then the run and the description of each of `limit`
-- rooms after `after`.
local after, limit = unpack(ARGV, 4)

local total = redis.call('HLEN', rooms) - redis.call('HEXISTS', rooms, '') -- less the sentinel
local page, listed = { as_text(total) }, {}
local names = redis.call('ZRANGEBYLEX', room_names, '(' .. after, '+', 'LIMIT', 0, limit)
for _, instance in ipairs(call_with_all('HMGET', rooms, names) or {}) do
  append(listed, instance or nil)
end
load_runs(listed)
load_descriptions(listed)
for _, instance in ipairs(listed) do
  if run_of(instance) then
    append(page, run_of(instance).text, description_of(instance))
  end
end
return page
