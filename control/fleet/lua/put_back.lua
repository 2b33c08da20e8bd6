-- Takes a batch of records that were made from players' checkpoints, each with 'dead' if its owner
-- answers no probe, or else ''. Stores as orphans those that Redis has forgotten, and that their
-- owners will not put back.
local SETTLE_MS = 1500 -- as in fleet/lease.c
local RECENT_MS = 60000
local resumed_ms = recovery_number(RESUMED)

-- A live node has written all that it has, so the room had left it for a node that died. That is
-- believed only of a Redis that has just come back, as a mistake would replace a healthy owner.
local function had_moved_on(record)
  local owner = profile_of(record.node)
  return now < resumed_ms + RECENT_MS and owner and owner.healthy and is_live(record.node)
end

-- After a flush, which the caller may not have noticed yet, live owners come first.
if not is_live(me) or now < math.max(resumed_ms + SETTLE_MS, recovery_number(CATCHING_UP)) then
  return {}
end
for i = 4, #ARGV - 1, 2 do
  local record, is_dead = parse(ARGV[i]), ARGV[i + 1] ~= ''
  if not record_of(record.instance) and not has_ended(record.instance)
    and (is_dead or had_moved_on(record)) then
    if not holder_of(record.room) then
      set_holder(record.room, record.instance)
    end
    orphan(record)
  end
end
save()
return {}
