-- Takes an entry out of this node's stream. Returns {Redis's time}.
consume(KEYS[OWN_KEYS], ARGV[4])
return { as_text(now) }
