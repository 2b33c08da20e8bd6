-- Delivers a reply, remembers it under its request_id if asked to, and consumes the request.
local stream, reply_list, reply_to, done = unpack(KEYS, OWN_KEYS)
local id, origin, reply, remembered = unpack(ARGV, 4)

local REPLY_LIFE_S, REPLY_STREAM_LIFE_S = '60', '3600'
local REPLIES_KEPT = '10000'

local function failed(result)
  return type(result) == 'table' and result.err
end

-- A key of the wrong type is the caller's mistake, and must not jam the queue.
if reply_to ~= reply_list and not failed(redis.pcall('XADD', reply_to, 'MAXLEN', '~', REPLIES_KEPT,
      '*', 'json', reply, 'request', origin)) then
  redis.call('EXPIRE', reply_to, REPLY_STREAM_LIFE_S)
elseif redis.call('TYPE', reply_list).ok == 'none' then
  redis.call('RPUSH', reply_list, reply)
  redis.call('EXPIRE', reply_list, REPLY_LIFE_S)
end

if remembered ~= '' then
  remember(done, remembered)
  store_serial()
end
return consume(stream, id)
