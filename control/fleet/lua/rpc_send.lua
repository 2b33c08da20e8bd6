-- Sends a letter to a node. Returns {how many it has yet to read}.
local letters, letter = KEYS[OWN_KEYS], ARGV[3]

redis.call('XADD', letters, '*', 'letter', letter)
keep(letters)
return { tostring(redis.call('XLEN', letters)) }
