-- Chooses the node that a room moves to. Returns {node, Redis's time, the node's profile}, or {}.
local record, excluded = record_of(ARGV[4]), ARGV[5]

local chosen = record and choose_peer(record, excluded, 'room')
return chosen and { chosen.node, string.format('%d', now), cjson.encode(chosen) } or {}
