-- Returns 'open' and the room's run and description, 'closed' and its last event, or 'unknown'.
-- Takes the name, and the same as JSON has it.
local name, quoted = unpack(ARGV, 4)
local PAGES, PAGE_EVENTS = 10, 200

local instance = holder_of(name)
local run = run_of(instance)
if run then
  return { 'open', run.text, description_of(instance) }
end

local before = '+'
for _ = 1, PAGES do
  local page = redis.call('XREVRANGE', events, before, '-', 'COUNT', PAGE_EVENTS)
  for _, entry in ipairs(page) do
    local text = entry[2][2]
    local event = string.find(text, quoted, 1, true) and cjson.decode(text)
    if event and event.event == 'closed' and event.room == name then
      return { 'closed', text }
    end
    before = '(' .. entry[1]
  end
  if #page < PAGE_EVENTS then
    break
  end
end
return { 'unknown' }
