-- Takes a batch of fleet/write_queue.c's writes. Each has a kind and a text:
--   'event'     goes into the fleet's stream
--   'closed'    likewise, and its room's record goes in the same step; with an instance and an epoch
--   'loss'      a `closed` that the reaper published and Redis has lost; with the same
--   'provoked'  an event that players can provoke at will; such events push out only each other
--   'reply'     an idempotency record that Redis has lost; with a key
local VALUES = 4
local PROVOKED_KEPT = 10000
-- A room that has moved is remembered this long, in case an earlier owner comes back with it.
local ENDED_LIFE_MS = 600000

local function publish_closed(text, instance, epoch)
  local run = run_of(instance)
  if run and tonumber(run.epoch) > tonumber(epoch) then
    if run.state == 'adopting' then
      redis.call('HSET', instances, held_ending_field(instance), run.epoch .. '\t' .. text)
    end
    return
  elseif run then
    drop(instance)
    if run.epoch ~= '1' then
      store(instance, in_state(run, 'ended'), as_text(now + ENDED_LIFE_MS))
    end
  end
  publish(text)
  note_end(instance)
end

-- After a partition the room may have come back. Its node then registers it again.
local function put_back_loss(text, instance, epoch)
  local run = run_of(instance)
  if run and tonumber(run.epoch) > tonumber(epoch) then
    return
  elseif run then
    note_edit_by_other(run.node)
    drop(instance)
  end
  publish(text)
  note_end(instance)
end

local function keep_provoked(scored_ids)
  call_with_all('ZADD', provoked, scored_ids)
  local excess = redis.call('ZCOUNT', provoked, '-inf', '+inf') - PROVOKED_KEPT
  if excess > 0 then
    local oldest = redis.call('ZRANGE', provoked, 0, math.min(excess, #scored_ids) - 1)
    call_with_all('ZREM', provoked, oldest)
    call_with_all('XDEL', events, oldest)
  end
  redis.call('EXPIRE', provoked, EVENTS_LIFE_S)
end

local closing, scored_ids, next_key = {}, {}, OWN_KEYS
for i = 4, #ARGV - 1, VALUES do
  if ARGV[i] == 'closed' or ARGV[i] == 'loss' then
    append(closing, ARGV[i + 2])
  end
end
store_serial()
load_rooms(closing)

for i = 4, #ARGV - 1, VALUES do
  local kind, text = ARGV[i], ARGV[i + 1]
  if kind == 'event' then
    publish(text)
  elseif kind == 'closed' then
    publish_closed(text, ARGV[i + 2], ARGV[i + 3])
  elseif kind == 'loss' then
    put_back_loss(text, ARGV[i + 2], ARGV[i + 3])
  elseif kind == 'provoked' then
    append(scored_ids, as_text(now), publish(text, true))
  else
    remember(KEYS[next_key], text)
    next_key = next_key + 1
  end
end
if scored_ids[1] then
  keep_provoked(scored_ids)
end
save()
