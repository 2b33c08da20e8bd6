-- Adds an event that players can provoke at will. Such events push out only each other.
local events, provoked = unpack(KEYS, OWN_KEYS)

store_serial()
redis.call('ZADD', provoked, now, redis.call('XADD', events, '*', 'json', ARGV[4]))
if redis.call('ZCOUNT', provoked, '-inf', '+inf') > PROVOKED_KEPT then
  local oldest = redis.call('ZRANGE', provoked, '0', '0')[1]
  redis.call('ZREM', provoked, oldest)
  redis.call('XDEL', events, oldest)
end
redis.call('EXPIRE', events, EVENTS_LIFE_S)
redis.call('EXPIRE', provoked, EVENTS_LIFE_S)
