-- Remembers who holds a seat, or that they were kicked, for a node that adopts the room.
local instance, text = ARGV[4], ARGV[5]

if redis.call('HEXISTS', instances, instance) == 0 then
  return
end
local change = cjson.decode(text)
-- The room may have been empty, and now goes on.
if not change.kicked then
  redis.call('HDEL', instances, held_ending_field(instance))
end
local field = journal_field(instance, change.seat)
local earlier = decoded(redis.call('HGET', instances, field))
if not earlier then
  local seats = redis.call('HGET', instances, journal_index(instance)) or ''
  redis.call('HSET', instances, journal_index(instance), seats .. change.seat .. ' ')
elseif earlier.generation == change.generation then
  earlier.kicked = change.kicked
  text = cjson.encode(earlier)
end
redis.call('HSET', instances, field, text)
store_serial()
