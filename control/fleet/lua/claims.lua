-- Returns the summaries of the next rooms after `after` that are listed as this node's.
local after = ARGV[3]
local PAGE_ROOMS = 500

local summaries = {}
for i, room in ipairs(rooms_of(me, after, PAGE_ROOMS)) do
  summaries[i] = redis.call('HGET', rooms, room) or cjson.encode({ room = room })
end
return summaries
