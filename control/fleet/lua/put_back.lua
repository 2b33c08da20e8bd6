-- Takes a batch of records that were made from players' checkpoints. Stores as orphans those that
-- Redis has forgotten, and that their owners will not put back.
-- Each has an instance, a run, a description, and 'dead' if its owner answers no probe, or else ''.
local VALUES = 4
local SETTLE_MS = 1500 -- as in fleet/lease.c
local RECENT_MS = 60000
local resumed_ms = recovery_number(RESUMED)

-- A live node has written all that it has, so the room had left it for a node that died. That is
-- believed only of a Redis that has just come back, as a mistake would replace a healthy owner.
local function had_moved_on(node)
  local owner = profile_of(node)
  return now < resumed_ms + RECENT_MS and owner and owner.healthy and is_live(node)
end

-- After a flush, which the caller may not have noticed yet, live owners come first.
if not is_live(me) or now < math.max(resumed_ms + SETTLE_MS, recovery_number(CATCHING_UP)) then
  return {}
end
for i = 4, #ARGV - 1, VALUES do
  local instance, text, description, dead = unpack(ARGV, i, i + VALUES - 1)
  local run, name = parse_run(text), name_in(description)
  if not run_of(instance) and not has_ended(instance)
    and (dead ~= '' or had_moved_on(run.node)) then
    if not holder_of(name) then
      set_holder(name, instance)
    end
    orphan(instance, run)
    describe(instance, description)
  end
end
save()
return {}
