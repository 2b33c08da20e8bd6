-- Sends a message to a node. Returns {how many it has yet to read}.
local peer_rpc, message = KEYS[OWN_KEYS], ARGV[4]

redis.call('XADD', peer_rpc, '*', 'message', message)
keep(peer_rpc)
return { tostring(redis.call('XLEN', peer_rpc)) }
