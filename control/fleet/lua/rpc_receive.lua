-- Takes a message out of this node's stream. Returns {Redis's time}.
consume(KEYS[OWN_KEYS], ARGV[4])
return { string.format('%d', now) }
