-- Moves a request to another node's inbox, in one step so that a crash can't lose it.
local stream, inbox = unpack(KEYS, OWN_KEYS)
local id, origin, json, full_nodes = unpack(ARGV, 4)

redis.call('XADD', inbox, '*', 'json', json, 'origin', origin, 'full', full_nodes)
keep(inbox)
return consume(stream, id)
