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

-- Gives the record that reserves the name for the node, or nil if there is no node.
local function reserve(chosen)
  if not chosen then
    return nil
  end
  local reservation = parse('placing:' .. subject .. '\t' .. subject .. '\tplacing\t' .. chosen.node
    .. '\t\t0\t\t\t\t\t\t')
  if constraints.key then
    reservation.offer = constraints.key .. '\1' .. region_of(chosen)
  end
  store(reservation)
  set_holder(subject, reservation.instance)
  save()
  return reservation
end

-- The record that has the name, unless it is a reservation that can't be used.
local function record_named(name)
  local record = record_of(holder_of(name))
  if record and record.state == 'placing' then
    local reserved = profile_of(record.node)
    if not reserved or reserved.state ~= 'ready' or not is_eligible(reserved, constraints) then
      drop(record)
      save()
      return nil
    end
  end
  return record
end

local function route_to(record)
  return has_deadline(record) and { 'migrating' } or served_by(record.node, record.instance)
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
    local record, profile = record_of(instance), profile_of(node)
    if not (is_live(node) and profile and profile.healthy) then
      from = offer .. '\t' .. node .. '\n'
    elseif record and unfit[record.room] then
      from = member .. '\0'
    elseif offer_of(record) == member and record_named(record.room) == record then
      return record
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
    local record = find_offer(offer .. '\t', offer .. '\n')
    if record then
      return record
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
  local record = last and record_named(last) or offer_in(constraints.near)
  if not record and now < recovery_number(LISTING) then
    return { 'listing' }
  end
  local chosen = not record and choose_node()
  record = record or chosen and offer_in({ region_of(chosen) })
  -- A new room is named by the join that makes it, which need not be the one that reserved it.
  if record and record.state == 'placing' and record.node == me and record.room ~= subject then
    drop(record)
    save()
    record, chosen = nil, profile_of(me)
  end
  if not record and chosen then
    record = record_named(subject)
    if record and (record.state ~= 'placing' or record.offer == '') then
      return { 'name_taken' }
    end
    record = record or reserve(chosen)
  end
  if not record then
    return { 'no_capacity' }
  end
  local result, detail, version = unpack(route_to(record))
  if result == 'here' then
    remember_join(record.room)
  end
  return { result, detail or '', version or '', record.room }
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

local record = record_named(subject) or want == 'place' and reserve(choose_node())
if record then
  return route_to(record)
elseif want == 'place' then
  return { 'no_capacity' }
elseif want == 'have' then
  return { 'here' }
end
return { now < recovery_number(LISTING) and 'listing' or 'missing' }
