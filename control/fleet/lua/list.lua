-- Returns the number of rooms in the fleet, then the records of `limit` rooms after `after`.
local after, limit = unpack(ARGV, 4)

local page = { tostring(redis.call('HLEN', rooms)) }
local names = redis.call('ZRANGEBYLEX', room_names, '(' .. after, '+', 'LIMIT', 0, limit)
for _, room in ipairs(names) do
  page[#page + 1] = redis.call('HGET', instances, redis.call('HGET', rooms, room) or '') or nil
end
return page
