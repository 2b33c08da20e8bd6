-- Remembers who holds a seat, or that they were kicked, for a node that adopts the room.
local instance, change = ARGV[3], cjson.decode(ARGV[4])

if redis.call('HEXISTS', instances, instance) == 0 then
  return
end
local changes = decoded(redis.call('HGET', instances, amendments_field(instance))) or {}
local at = 1
while changes[at] and changes[at].seat ~= change.seat do
  at = at + 1
end
if changes[at] and changes[at].generation == change.generation then
  changes[at].kicked = change.kicked
else
  changes[at] = change
end
redis.call('HSET', instances, amendments_field(instance), cjson.encode(changes))
