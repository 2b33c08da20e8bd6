-- Returns, for each node, its profile and how many milliseconds its lease has left; and then the
-- fleet's version.
local found, leases = {}, redis.call('ZRANGE', nodes, 0, -1, 'WITHSCORES')
for i = 1, #leases, 2 do
  found[i] = redis.call('HGET', profiles, leases[i]) or cjson.encode({ node = leases[i] })
  found[i + 1] = as_text(leases[i + 1] - now)
end
found[#found + 1] = fleet_version()
return found
