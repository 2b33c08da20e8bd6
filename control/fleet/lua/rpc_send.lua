-- Takes a batch of messages, each with the key of a node's stream. Those for one node share an entry.
local entries = {}

for i, message in ipairs(column(0, 1)) do
  local stream = KEYS[OWN_KEYS + i - 1]
  entries[stream] = entries[stream] or { '*' }
  append(entries[stream], 'message', message)
end
for stream, entry in pairs(entries) do
  call_with_all('XADD', stream, entry)
  keep(stream)
end
return {}
