/* As much of control as it takes to create the room, and to move it. */
#include "protocol/record.h"
#include "protocol/schema.h"
#include "tests/fuzz/match/match.h"

enum { FORWARD_BYTES_MAX = 4 * 1024 * 1024 };

/* The body of the last HANDOVER. */
static uint8_t reassembly[FORWARD_BYTES_MAX];
static size_t handover_size;

static enum engine_error last_error;

bool control_receive(void *context, struct bytes head, struct bytes tail)
{
	static uint8_t message[FORWARD_BYTES_MAX];
	struct node *node = context;
	struct writer writer = writer_of(message, sizeof message);
	write_bytes(&writer, head.data, head.size);
	write_bytes(&writer, tail.data, tail.size);
	struct reader body = reader_of(message, writer_size(&writer));
	struct ipc_header header;
	read_into(&body, &header, sizeof header);
	REQUIRE(header.size == head.size + tail.size && !writer.failed);

	if (header.type == IPC_TAKEOVER_REQUEST) {
		struct ipc_takeover_request request;
		read_into(&body, &request, sizeof request);
		node->takeover_requested |= !memcmp(request.instance, INSTANCE, INSTANCE_BYTES);
		node->takeover_epoch = request.epoch;
	} else if (header.type == IPC_EVIDENCE) {
		node->has_described = true;
	} else if (header.type == IPC_HANDOVER) {
		handover_size = reader_left(&body);
		read_into(&body, reassembly, handover_size);
	} else if (header.type == IPC_RECORDS || header.type == IPC_BACKFILL ||
		   header.type == IPC_READ_HISTORY) {
		if (node == node->match->owner)
			disk_take_message(header.type, body);
	} else if (header.type == IPC_ERROR) {
		last_error = read_u32(&body);
	}
	return true;
}

static enum engine_error tell(struct node *node, enum ipc_type type, const void *body, size_t size)
{
	size_t capacity = sizeof(struct ipc_header) + size;
	struct writer writer = writer_of(malloc(capacity), capacity);
	ipc_begin(&writer, type, 0, 1);
	write_bytes(&writer, body, size);
	last_error = ENGINE_OK;
	engine_command(node->engine, ipc_finish(&writer), node->match->now_us);
	free(writer.start);
	return last_error;
}

static enum engine_error tell_command(struct node *node, enum ipc_type type,
				      struct room_command command)
{
	memcpy(command.instance, INSTANCE, INSTANCE_BYTES);
	return tell(node, type, &command, sizeof command);
}

static void tell_room_node(struct node *node, enum ipc_type type, const struct node *where,
			   enum takeover_decision verdict)
{
	struct ipc_takeover_decision message = {
		{.epoch = node->match->epoch, .node = node_addresses_of(where)}, verdict};
	memcpy(message.room_node.instance, INSTANCE, INSTANCE_BYTES);
	tell(node, type, &message,
	     type == IPC_TAKEOVER_DECISION ? sizeof message : sizeof message.room_node);
}

void control_command(struct node *node, enum ipc_type type, uint16_t seat)
{
	tell_command(node, type, (struct room_command){.seat = seat});
}

static struct room_settings settings_for(unsigned options)
{
	struct room_settings settings = room_settings_default();
	settings.mode = options & WITH_STATE ? MODE_STATE : MODE_LOCKSTEP;
	settings.spare_seats = 1;
	settings.start_timeout_ms = 100;
	settings.empty_timeout_ms = 600000;
	settings.away_after_ms = 1000;
	settings.encrypt = !!(options & WITH_ENCRYPTION);
	settings.host = !!(options & WITH_HOST);
	settings.held_kinds = options & WITH_AUTHORITY ? 1 << HELD_KIND : 0;
	settings.snapshot_kb = options & WITH_SNAPSHOTS ? 4 : 0;
	settings.snapshot_interval_ms = 400;
	settings.wait_ms = options & WITH_WAITING ? 200 : 0;
	settings.previews = (options & (WITH_PREVIEWS | WITH_STATE)) == WITH_PREVIEWS;
	settings.late = options & WITH_DROPS ? LATE_DROP : LATE_NEXT;
	settings.spectator_delay_ms = options & WITH_DELAYS ? 300 : 0;
	settings.history_kb = options & WITH_SCARCITY ? 32 : 512;
	settings.mail_queue_kb = options & WITH_SCARCITY ? 128 : 512;
	settings.view_bytes_per_s = options & WITH_SCARCITY ? 2048 : 65536;
	settings.entities = options & WITH_SCARCITY ? 8 : INTEREST_RESERVED + 32;
	settings.entities_per_seat = settings.entities - 2;
	return settings;
}

static void write_schema(struct writer *writer)
{
	static const uint8_t BLOCKED[8] = {[1] = 0x0c, [4] = 0x18};
	static const struct schema SCHEMA = {
		.count = PROPERTY_COUNT,
		.position = POSITION,
		.spawners = PARTY_EVERYONE,
		.cell_size = 16,
		.max_speed = 50,
		.walls = {MAP_SIDE / 8.0F, 8, 8, BLOCKED},
		.properties = {
			{"position", TYPE_F32, PARTY_OWNER, PARTY_EVERYONE, 2, 0, MAP_SIDE},
			{"health", TYPE_U8, PARTY_HOST, PARTY_EVERYONE, 1, 0, HEALTH_MAX},
			{"secret", TYPE_I16, PARTY_OWNER, PARTY_OWNER, 1, -1000, 1000},
			{"label", TYPE_BYTES, PARTY_OWNER, PARTY_EVERYONE, 200, 0, 0},
			{"switch", TYPE_BOOL, PARTY_EVERYONE, PARTY_EVERYONE, 1, 0, 1},
		}};
	schema_write(writer, &SCHEMA);
}

void control_create_room(struct match *match)
{
	struct ipc_create request = {.identity = {.name = "match", .secret = {7}},
				     .settings = settings_for(match->options),
				     .seat_count = PLAYER_COUNT};
	memcpy(request.identity.instance, INSTANCE, INSTANCE_BYTES);
	struct writer tail =
		writer_of(reassembly + sizeof request, sizeof reassembly - sizeof request);
	if (match->options & WITH_STATE)
		write_schema(&tail);
	request.schema_size = (uint16_t)writer_size(&tail);
	memcpy(reassembly, &request, sizeof request);
	for (unsigned i = 0; i < PLAYER_COUNT; i++) {
		struct seat_request seat = {.name = {'p', (char)('0' + i)}};
		if (i == SPECTATOR)
			seat.role = ROLE_SPECTATOR;
		else if (i == 1 && match->options & WITH_AUTHORITY)
			seat.role = ROLE_AUTHORITY;
		write_bytes(&tail, &seat, sizeof seat);
		match->players[i].seat = i == SPECTATOR ? i + request.settings.spare_seats : i;
	}
	disk_clear();
	REQUIRE(!tell(match->owner, IPC_CREATE, reassembly, sizeof request + writer_size(&tail)));
}

static struct node *other_than(const struct node *node)
{
	return &node->match->nodes[node == node->match->nodes];
}

/* The first takeover is as if Redis had forgotten the room. */
static enum takeover_decision owners_decision(const struct node *node)
{
	if (!node->takeover_epoch)
		return TAKEOVER_WAIT;
	return node->has_described ? TAKEOVER_ADOPT : TAKEOVER_DESCRIBE;
}

void control_poll(struct node *node)
{
	struct match *match = node->match;
	const struct room *room = node_room(node);
	if (match->options & WITH_STANDBY && room && room->state < ROOM_CLOSING &&
	    !room->has_standby)
		tell_room_node(node, IPC_STANDBY, other_than(node), 0);
	struct bytes answer;
	for (enum ipc_type type; node == match->owner && (type = disk_next_answer(&answer));)
		tell(node, type, answer.data, answer.size);
	if (take_flag(&node->takeover_requested))
		tell_room_node(node, IPC_TAKEOVER_DECISION, match->owner,
			       node == match->owner ? owners_decision(node) : TAKEOVER_REDIRECT);
}

void control_fail_over(struct match *match)
{
	match->disturbed = match->may_fork = true;
	match->owner = other_than(match->owner);
	match->epoch++;
	disk_clear();
}

/* Whatever players have made of a room, the next node must be able to take it. */
void control_drain(struct match *match, bool passes_history)
{
	struct node *from = match->owner, *to = other_than(from);
	match->disturbed = true;
	if ((node_room(to) && node_room(to)->state != ROOM_MOVED) ||
	    tell_command(from, IPC_FREEZE, (struct room_command){0}))
		return;
	match->epoch = (uint32_t)max(match->epoch, node_room(from)->run.epoch) + 1;
	match->owner = to;
	memcpy(reassembly + offsetof(struct ipc_handover, epoch), &match->epoch,
	       sizeof match->epoch);
	REQUIRE(!tell(to, IPC_ADOPT, reassembly, handover_size));
	tell_room_node(from, IPC_MOVED, to, 0);
	if (!passes_history)
		disk_clear();
	tell_command(to, IPC_START_BACKFILL, (struct room_command){0});
}
