-- Returns, for each node, its profile and how many milliseconds its lease has left.
local found, leases = {}, redis.call('ZRANGE', nodes, 0, -1, 'WITHSCORES')
for i = 1, #leases, 2 do
  found[i] = redis.call('HGET', profiles, leases[i]) or cjson.encode({ node = leases[i] })
  found[i + 1] = string.format('%d', leases[i + 1] - now)
end
return found
