-- Takes a batch of messages: for each key of a node's stream, one value with all that go there.
for i, messages in ipairs(column(0, 1)) do
  local stream = KEYS[OWN_KEYS + i - 1]
  redis.call('XADD', stream, '*', 'messages', messages)
  keep(stream)
end
return {}
