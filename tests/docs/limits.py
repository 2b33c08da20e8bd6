"""The rows of the generated table of limits. A name in braces is a limit of tables.c, and `:B`
writes it as a size."""

REFUSED = "The request gets `invalid_request`"
NO_SEAT = "A `create` gets `invalid_request`, and a `ticket` gets `room_full`"
TOO_LARGE = "The call returns `TICKRELAY_TOO_LARGE`"
CALL_FAILS = "The client's call fails"
BAD_FILE = "The file is refused"
BAD_REPLAY = "Reading stops there, and the file counts as damaged"

ROWS = {
    "Rooms": [
        ("The name of a room, player, node, region or label", "{name:B}", REFUSED),
        ("Labels of a request or a node", "{labels}", REFUSED),
        ("A room's or a player's metadata", "{metadata:B}", REFUSED),
        ("All of a room's names and metadata, with 21 bytes more a seat", "{roster:B}", NO_SEAT),
        ("Players in a lockstep room", "{players}, or {actors} with its authorities", NO_SEAT),
        ("Seats in a lockstep room, with spectators", "{lockstep_seats}", NO_SEAT),
        ("Players in a state room", "{state_players}, or {state_actors} with its authorities",
         NO_SEAT),
        ("Seats in a state room, with spectators", "{seats}", NO_SEAT),
        ("A result, or the text of a player report", "{result:B}", TOO_LARGE),
        ("`result` events for one holder of a seat", "{result_events}",
         "The last of them has the holder's final result, and comes when the holder leaves"),
        ("Former holders of seats whose results a room remembers", "{former_holders}",
         "The rest are counted in `results_omitted`, and `results_agree` is false")],
    "Lockstep": [
        ("An input", "{input:B}", CALL_FAILS),
        ("How far ahead an input may be addressed", "{input_lead} frames", CALL_FAILS),
        ("A frame", "{frame:B}", "Inputs wait for the next frame"),
        ("A snapshot", "`snapshot_kb`, up to {snapshot:B}", TOO_LARGE),
        ("A desync log", "{desync_log:B}", TOO_LARGE),
        ("A room's desyncs that collect logs", "{desyncs_with_logs}", "Later ones have no logs")],
    "State rooms": [
        ("Entities in a room", "`entities`, up to {entities}", "The spawn is refused"),
        ("Properties in a schema", "{properties}", REFUSED),
        ("Kinds in a schema", "{kinds}", REFUSED),
        ("The names and types of a schema's properties and kinds", "{outline:B}", REFUSED),
        ("All of an entity's values", "{entity:B}", REFUSED),
        ("A property's name", "{property_name:B}", REFUSED),
        ("Cells on one side of the grid", "{grid_side}", REFUSED),
        ("Cells of walls, in all", "{wall_cells}", REFUSED)],
    "Messages": [
        ("A reliable message", "{message:B}", TOO_LARGE),
        ("A `LATEST` message", "{latest:B}", TOO_LARGE),
        ("Players in a room with `direct`", "{direct_players}", REFUSED),
        ("Seats that a reliable message names", "{addressees}", CALL_FAILS),
        ("Seats that a `LATEST` message names", "{latest_addressees}", CALL_FAILS)],
    "The wire": [
        ("A datagram", "{datagram:B}", "It is dropped and counted"),
        ("A ticket's text", "Under {ticket_text:B}", "The client refuses the ticket"),
        ("A ticket's addresses for each node", "{ticket_addresses}", "The rest are ignored"),
        ("A ticket's gateways", "{ticket_gateways}", "The rest are ignored"),
        ("A transfer from the relay", "{pieces} pieces of 1 KiB", "The client ignores it"),
        ("A client's recovery upload in a failover", "{evidence:B} and {evidence_records} records",
         "It is counted in `evidence_rejected`, and the next client is asked")],
    "Files and the command": [
        ("A block of a replay", "{replay_block:B}", BAD_REPLAY),
        ("A block's records, once decompressed", "{replay_records:B}", BAD_REPLAY),
        ("Keys in the key file", "{fleet_keys}", BAD_FILE),
        ("`cores`", "{cores}", BAD_FILE),
        ("`max_players`", "{connections}", BAD_FILE),
        ("Redis servers in a setting", "{redis_servers}", BAD_FILE),
        ("`origins`", "{origins}", BAD_FILE),
        ("A gateway's URL", "{gateway_url:B}", BAD_FILE),
        ("A capture", "{capture_seconds} s", "The flag is refused")],
}
