-- Lists a room as this node's, or with no summary takes it off the list.
-- Returns {room, node} if a live node has that name already, which then keeps it.
local room, summary = unpack(ARGV, 3)

if summary == '' then
  release(me, room)
  return {}
end

local owner = owner_of(room)
if owner and owner ~= me then
  if tonumber(redis.call('ZSCORE', nodes, owner) or 0) > now_ms() then
    return { room, owner }
  end
  release(owner, room)
end
claim(me, room, summary)
return {}
