/* tickrelay: the operator's and developer's command. */
#include <limits.h>
#include <sodium.h>

#include "cli/commands.h"
#include "control/replay/merge.h"

static const struct subcommand SUBCOMMANDS[] = {
	{"dev", run_dev, "[url|crash NODE]", 0, 2,
	 "Runs a relay, Redis and a gateway for one developer."},
	{"room create", room_create, "ROOM [PLAYER...]", 1, UINT_MAX,
	 "Creates a room and prints its tickets."},
	{"room list", room_list, NULL, 0, 0, "Lists the fleet's open rooms."},
	{"room show", room_show, "ROOM", 1, 1, "Shows a room's seats and their link quality."},
	{"room ticket", room_ticket, "ROOM PLAYER", 2, 2, "Prints a ticket for a new or old seat."},
	{"room kick", room_kick, "ROOM PLAYER", 2, 2, "Puts a player out, and voids their ticket."},
	{"room start", room_change_state, "ROOM", 1, 1,
	 "Starts a match without waiting for more players."},
	{"room pause", room_change_state, "ROOM", 1, 1, "Stops a room's frames."},
	{"room resume", room_change_state, "ROOM", 1, 1, "Lets a paused room go on."},
	{"room close", room_change_state, "ROOM", 1, 1, "Ends a match."},
	{"find", find_player, "PLAYER", 1, 1, "Finds a player's seats, on any node."},
	{"status", show_status, NULL, 0, 0, "Shows this node's health, and each core's traffic."},
	{"top", run_top, NULL, 0, 0, "Shows this node's traffic, drops and rooms, live."},
	{"nodes", show_nodes, NULL, 0, 0, "Shows the fleet's nodes."},
	{"drain", drain_node, "[NODE]", 0, 1,
	 "Moves a node's rooms away, and waits until it is empty."},
	{"undrain", undrain_node, "[NODE]", 0, 1, "Lets a drained node take rooms again."},
	{"bots", run_bots, NULL, 0, 0, "Has bots play, and checks what the relay gave them."},
	{"ping", ping_relays, "[HOST[:PORT]...]", 0, PING_TARGETS_MAX,
	 "Measures the round trip to relays, or to this node."},
	{"capture", capture_room, NULL, 0, 0, "Writes a room's datagrams to a pcap file."},
	{"keygen", make_key, "[FILE]", 0, 1, "Prints a fleet key, or writes it to a new file."},
	{"replay info", replay_info, "FILE", 1, 1, "Describes a replay."},
	{"replay verify", replay_verify, "FILE...", 1, UINT_MAX,
	 "Checks that replays are undamaged and complete."},
	{"replay export", replay_export, "FILE", 1, 1, "Prints a replay as JSON, a frame a line."},
	{"replay join", replay_join, "NEW_FILE PART...", 2, 1 + MERGE_PARTS_MAX,
	 "Makes one replay of the parts that a match left on several nodes."},
	{0},
};

int main(int argc, char **argv)
{
	static const struct program PROGRAM = {
		"tickrelay", "Runs rooms, and inspects relays and replays.", SUBCOMMANDS};
	return sodium_init() < 0 ? EXIT_FAILURE : subcommand_run(&PROGRAM, argc, argv);
}
