-- Adds an event to the fleet's stream.
local events, event = KEYS[6], ARGV[3]
local EVENTS_KEPT = 100000

redis.call('XADD', events, 'MAXLEN', '~', EVENTS_KEPT, '*', 'json', event)
return redis.call('EXPIRE', events, EVENTS_LIFE_S)
