-- Adds an event to the fleet's stream. A room's record goes in the same step as its closing event.
local events, text = KEYS[OWN_KEYS], ARGV[4]

-- A room that has moved is remembered this long, in case an earlier owner comes back with it.
local ENDED_LIFE_MS = 600000

store_serial()
local event = cjson.decode(text)
local record = event.event == 'closed' and record_of(event.instance)
if record and record.epoch > event.epoch then
  return
elseif record then
  drop(record)
  if record.epoch > 1 then
    record.state, record.due_ms = 'ended', now + ENDED_LIFE_MS
    store(record)
  end
end
publish(events, text)
