-- For a node whose lease has lapsed, and whose dataplane has just answered probes. Its rooms cannot
-- be taken over while it does, so the time for that starts again.
redis.call('HSET', recovery, ARGV[4] .. '\talive', as_text(now))
return {}
