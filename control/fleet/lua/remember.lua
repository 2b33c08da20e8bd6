-- Stores again an idempotency record that Redis has lost.
remember(KEYS[OWN_KEYS], ARGV[4])
