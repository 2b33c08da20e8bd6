-- Returns the next instances after `after` that are registered as this node's.
local after = ARGV[4]
local PAGE_ROOMS = 500

return instances_of(me, after, PAGE_ROOMS)
