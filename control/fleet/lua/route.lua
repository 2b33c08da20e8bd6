-- Decides, atomically, who serves a request. `want` is 'any' if any node can, 'node' if the node
-- named `subject` must, 'find' if the owner of the room of that name must, 'have' if that is this
-- node as far as it knows, or 'place' if a room that has no owner is to get one that fits
-- `constraints`. It is 'list' if any node can once all rooms are registered. It is 'join' for the
-- owner of a room that has `constraints.key`; `subject` is then the name for a new one.
-- Returns {result, detail, the fleet's version if it matters, a join's room}; api/route.c lists
-- the results.
local stream, done, joined = unpack(KEYS, OWN_KEYS)
local id, subject, want, deadline_ms, full_nodes, constraints = unpack(ARGV, 4)

constraints = cjson.decode(constraints)
constraints.excluded = full_nodes

local function served_by(node, instance)
  if node == me then
    local needs_peers = want == 'place' or want == 'join' or want == 'node'
    return { 'here', instance or '', needs_peers and fleet_version() or nil }
  end
  return { is_live(node) and 'forward' or 'away', node }
end

-- This node's figures may be a moment old, and its dataplane can say exactly what it lacks.
local function last_resort()
  local profile = profile_of(me)
  return profile and profile.state == 'ready' and is_eligible(profile, constraints)
    and (not constraints.regions or contains(constraints.regions, profile.region)) and profile
end

local function region_of(profile)
  return profile.region ~= cjson.null and profile.region or ''
end

local function choose_node()
  return choose(constraints) or last_resort()
end

-- Gives the instance that reserves the name for the node, or nil if there is no node.
local function reserve(chosen)
  if not chosen then
    return nil
  end
  local instance = 'placing:' .. subject
  local offer = constraints.key and constraints.key .. '\1' .. region_of(chosen) or ''
  store(instance, make_run('placing', chosen.node, '', '0', '', '', '', '', offer, ''))
  describe(instance, subject)
  set_holder(subject, instance)
  save()
  return instance
end

-- The instance that has the name and a record, unless it is a reservation that can't be used.
local function instance_named(name)
  local instance = holder_of(name)
  local run = run_of(instance)
  if run and run.state == 'placing' then
    local reserved = profile_of(run.node)
    if not reserved or reserved.state ~= 'ready' or not is_eligible(reserved, constraints) then
      drop(instance)
      save()
      return nil
    end
  end
  return run and instance
end

local function route_to(instance)
  local run = run_of(instance)
  return run.has_deadline and { 'migrating' } or served_by(run.node, instance)
end

-- The rooms whose owners have found no seat for this join.
local unfit = {}

-- The first room on a live node whose offer is between the two.
local function find_offer(from, before)
  while true do
    local member = redis.call('ZRANGEBYLEX', offers, '[' .. from, '(' .. before, 'LIMIT', 0, 1)[1]
    if not member then
      return nil
    end
    local offer, node, instance = member:match('^(.-)\t(.-)\t(.*)')
    local name, profile = name_of(instance), profile_of(node)
    if not (is_live(node) and profile and profile.healthy) then
      from = offer .. '\t' .. node .. '\n'
    elseif name and unfit[name] then
      from = member .. '\0'
    elseif offer_of(instance, run_of(instance)) == member and instance_named(name) == instance then
      return instance
    else
      redis.call('ZREM', offers, member)
    end
  end
end

local function offer_in(regions)
  if not regions then
    return find_offer(constraints.key .. '\1', constraints.key .. '\2')
  end
  for _, region in ipairs(regions) do
    local offer = constraints.key .. '\1' .. region
    local instance = find_offer(offer .. '\t', offer .. '\n')
    if instance then
      return instance
    end
  end
  return nil
end

local function remember_join(room)
  local LIFE_S = '3600'
  local memory = { room = room, origin = constraints.origin, unfit = unfit }
  redis.call('SET', joined, cjson.encode(memory), 'EX', LIFE_S)
end

-- Gives the player's last room. The unfit ones are kept with it, as a join may go through several
-- nodes.
local function recall_join()
  local last = cjson.decode(redis.call('GET', joined) or '{}')
  if last.origin == constraints.origin then
    unfit = last.unfit
  end
  if constraints.unfit ~= '' then
    unfit[constraints.unfit] = true
    remember_join(not unfit[last.room] and last.room)
  end
  return not unfit[last.room] and last.room
end

-- A player's last room comes first, so that nobody gets two seats. An open room is better than a
-- new one in the same region, however far that is.
local function route_join()
  local last = recall_join()
  local instance = last and instance_named(last) or offer_in(constraints.near)
  if not instance and now < recovery_number(LISTING) then
    return { 'listing' }
  end
  local chosen = not instance and choose_node()
  instance = instance or chosen and offer_in({ region_of(chosen) })
  -- A new room is named by the join that makes it, which need not be the one that reserved it.
  local run = run_of(instance)
  if run and run.state == 'placing' and run.node == me and name_of(instance) ~= subject then
    drop(instance)
    save()
    instance, chosen = nil, profile_of(me)
  end
  if not instance and chosen then
    instance = instance_named(subject)
    run = run_of(instance)
    if run and (run.state ~= 'placing' or run.offer == '') then
      return { 'name_taken' }
    end
    instance = instance or reserve(chosen)
  end
  if not instance then
    return { 'no_capacity' }
  end
  local result, detail, version = unpack(route_to(instance))
  if result == 'here' then
    remember_join(name_of(instance))
  end
  return { result, detail or '', version or '', name_of(instance) }
end

if #redis.call('XRANGE', stream, id, id) == 0 then
  consume(stream, id)
  return { 'gone' }
end

local remembered = redis.call('GET', done)
if remembered then
  return { 'done', remembered }
elseif deadline_ms ~= '0' and now > tonumber(deadline_ms) then
  return { 'expired', tostring(now - deadline_ms) }
elseif want == 'any' then
  return { 'here' }
elseif want == 'list' then
  return { now < recovery_number(LISTING) and 'listing' or 'here' }
elseif want == 'node' then
  return redis.call('ZSCORE', nodes, subject) and served_by(subject) or { 'missing' }
elseif want == 'join' then
  return route_join()
end

local instance = instance_named(subject) or want == 'place' and reserve(choose_node())
if instance then
  return route_to(instance)
elseif want == 'place' then
  return { 'no_capacity' }
elseif want == 'have' then
  return { 'here' }
end
return { now < recovery_number(LISTING) and 'listing' or 'missing' }
