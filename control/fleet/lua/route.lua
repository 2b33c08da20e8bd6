-- Decides, atomically, who serves a request. `want` is 'here' if this node can serve it, 'find' if
-- the room's owner must, or 'place' if a room that has no owner is to get one.
-- Returns {verdict, detail}; job.c acts on each verdict.
local stream, done = unpack(KEYS, 6)
local id, room, want, deadline_ms, full_nodes = unpack(ARGV, 3)

local CANDIDATES = 8
local now = now_ms()

local function is_live(node)
  return tonumber(redis.call('ZSCORE', nodes, node) or 0) > now
end

local function is_full(node)
  return ('\t' .. full_nodes):find('\t' .. node .. '\t', 1, true)
end

-- The least loaded nodes that may take the room, lightest first.
local function candidates()
  local found, rank = {}, 0
  while #found < CANDIDATES do
    local node = redis.call('ZRANGE', load, rank, rank)[1]
    if not node then
      break
    elseif not is_live(node) then
      redis.call('ZREM', load, node)
    else
      rank = rank + 1
      found[#found + 1] = not is_full(node) and node or nil
    end
  end
  return found
end

-- Loads are up to a beat old. The lighter of two picks keeps a burst from piling onto one node.
local function choose()
  local found, dice = candidates(), redis.sha1hex(room)
  if #found == 0 then
    return nil
  end
  local first, second = tonumber(dice:sub(1, 4), 16), tonumber(dice:sub(5, 8), 16)
  return found[math.min(first % #found, second % #found) + 1]
end

if #redis.call('XRANGE', stream, id, id) == 0 then
  consume(stream, id)
  return { 'gone' }
end

local memo = redis.call('GET', done)
if memo then
  return { 'done', memo }
end
if deadline_ms ~= '0' and now > tonumber(deadline_ms) then
  return { 'expired', tostring(now - deadline_ms) }
end
if want == 'here' then
  return { 'here' }
end

local owner = owner_of(room)
if owner and is_full(owner) then
  release(owner, room)
  owner = nil
end
if not owner then
  if want == 'find' then
    return { 'missing' }
  end
  owner = choose()
  if not owner then
    return { 'no_capacity' }
  end
  claim(owner, room, cjson.encode({ room = room, node = owner, state = 'placing' }))
end

if owner == me then
  return { 'here' }
end
return { is_live(owner) and 'forward' or 'owner_away', owner }
