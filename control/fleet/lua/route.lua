-- Decides, atomically, who serves a request. `want` is 'any' if any node can, 'node' if the node
-- named `subject` must, 'find' if the owner of the room of that name must, 'have' if that is this
-- node as far as it knows, or 'place' if a room that has no owner is to get one that fits
-- `constraints`. It is 'list' if any node can once all rooms are registered.
-- Returns {result, detail, the fleet's version if it matters}; api/route.c lists the results.
local stream, done = unpack(KEYS, OWN_KEYS)
local id, subject, want, deadline_ms, full_nodes, constraints = unpack(ARGV, 4)

constraints = cjson.decode(constraints)
constraints.excluded = full_nodes

local function served_by(node, instance)
  if node == me then
    local needs_peers = want == 'place' or want == 'node'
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

local function place()
  local chosen = choose(constraints) or last_resort()
  if not chosen then
    return { 'no_capacity' }
  end
  local reservation = parse('placing:' .. subject .. '\t' .. subject .. '\tplacing\t' .. chosen.node
    .. '\t\t0\t\t\t\t\t')
  store(reservation)
  set_holder(subject, reservation.instance)
  save()
  return served_by(reservation.node, reservation.instance)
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
end

local record = record_of(holder_of(subject))
if record and record.state == 'placing' then
  local reserved = profile_of(record.node)
  if not reserved or reserved.state ~= 'ready' or not is_eligible(reserved, constraints) then
    drop(record)
    save()
    record = nil
  end
end
if record then
  return has_deadline(record) and { 'migrating' } or served_by(record.node, record.instance)
elseif want == 'place' then
  return place()
elseif want == 'have' then
  return { 'here' }
end
return { now < recovery_number(LISTING) and 'listing' or 'missing' }
