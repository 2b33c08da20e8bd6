
-- Placement. A node that takes rooms is in one pool for each pair of its region (or any) and one of
-- its labels (or none). A choice looks at two members of one pool, however large the fleet is. The
-- constraints have `regions` (best first) and `labels`, which may be absent, `seats`, `history_kb`,
-- and `excluded`: nodes to leave out, each followed by a tab.
local ANY = '*'

local function memberships(profile)
  local members = {}
  for _, region in ipairs({ ANY, profile.region ~= cjson.null and profile.region or nil }) do
    for _, label in ipairs({ ANY, unpack(profile.labels) }) do
      members[#members + 1] = region .. '/' .. label .. '\t' .. profile.node
    end
  end
  return members
end

local function leave_pools(profile)
  redis.call('ZREM', pools, unpack(memberships(profile)))
end

local function contains(list, wanted)
  for _, item in ipairs(list) do
    if item == wanted then
      return true
    end
  end
  return false
end

local function is_excluded(node, constraints)
  return ('\t' .. constraints.excluded):find('\t' .. node .. '\t', 1, true)
end

local function is_eligible(profile, constraints)
  for _, label in ipairs(constraints.labels or {}) do
    if not contains(profile.labels, label) then
      return false
    end
  end
  return not is_excluded(profile.node, constraints) and is_live(profile.node)
end

local function has_space(profile, constraints)
  local largest = profile.largest_room
  return largest.seats >= constraints.seats and largest.history_kb >= constraints.history_kb
end

local function smallest_pool(region, labels)
  local best
  for _, label in ipairs(labels or { ANY }) do
    local name = region .. '/' .. label
    local size = redis.call('ZLEXCOUNT', pools, '[' .. name .. '\t', '(' .. name .. '\n')
    if not best or size < best.size then
      best = { name = name, size = size }
    end
  end
  best.first_rank = redis.call('ZLEXCOUNT', pools, '-', '(' .. best.name .. '\t')
  return best
end

local function member_of(pool, position)
  local rank = string.format('%d', pool.first_rank + position % pool.size)
  return profile_of(redis.call('ZRANGE', pools, rank, rank)[1]:sub(#pool.name + 2))
end

-- Loads are up to a heartbeat old, so choosing the lightest node would pile a burst onto it. Nodes
-- take turns instead, and one loses its turn only to a random one that is clearly lighter.
local function lighter_of_two(pool, turn, chosen, constraints)
  local other = member_of(pool, tonumber(redis.sha1hex(turn):sub(1, 7), 16))
  local lighter = other and other.load < 0.8 * chosen.load - 0.005
  return lighter and is_eligible(other, constraints) and has_space(other, constraints)
    and other or chosen
end

local function choose_in(region, constraints)
  -- Bounds the work for a room that fits nowhere. The next request looks further round.
  local TOO_SMALL_MAX = 64
  local pool, too_small = smallest_pool(region, constraints.labels), 0
  for _ = 1, pool.size do
    local turn = redis.call('HINCRBY', turns, pool.name, '1')
    local profile = member_of(pool, turn)
    if turn == 1 then
      keep(turns)
    end
    if profile and is_eligible(profile, constraints) then
      if has_space(profile, constraints) then
        return lighter_of_two(pool, turn, profile, constraints)
      end
      too_small = too_small + 1
      if too_small == TOO_SMALL_MAX then
        break
      end
    end
  end
  return nil
end

-- Returns a profile or nil.
local function choose(constraints)
  for _, region in ipairs(constraints.regions or { ANY }) do
    local chosen = choose_in(region, constraints)
    if chosen then
      return chosen
    end
  end
  return nil
end
