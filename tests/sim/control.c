/* Control's side of the engine's messages. */
#include <stdio.h>
#include <stdlib.h>

#include "rooms/lifecycle/create.h"
#include "tests/sim/disk.h"
#include "tests/sim/fleet.h"

struct writer control_begin(enum ipc_type type)
{
	static uint8_t buffer[IPC_BYTES_MAX];
	struct writer writer = writer_of(buffer, sizeof buffer);
	ipc_begin(&writer, type, 0, 1);
	return writer;
}

enum engine_error control_send(struct node *node, struct writer *message)
{
	struct world *world = node->world;
	world->last_error = ENGINE_OK;
	if (node->engine)
		engine_command(node->engine, ipc_finish(message), world->now_us);
	return node->outputs_left ? world->last_error : ENGINE_NO_SUCH_ROOM;
}

struct room *match_room(const struct match *match)
{
	struct engine *engine = match->owner->engine;
	return engine ? room_find(engine, match->description.identity.instance) : NULL;
}

static void write_metadata(struct writer *writer, size_t size, unsigned salt)
{
	for (size_t i = 0; i < size; i++)
		write_u8(writer, (uint8_t)(i + salt));
}

static struct match *create(struct world *world, const struct room_settings *settings,
			    unsigned players, size_t metadata_bytes, struct bytes schema)
{
	struct ipc_create request = {.identity.name = "match",
				     .settings = *settings,
				     .metadata_size = (uint16_t)metadata_bytes,
				     .seat_count = (uint16_t)players,
				     .schema_size = (uint16_t)schema.size};
	for (size_t i = 0; i < INSTANCE_BYTES; i++)
		request.identity.instance[i] = request.identity.secret[i] =
			(uint8_t)random_next(&world->random);
	struct writer writer = control_begin(IPC_CREATE);
	write_bytes(&writer, &request, sizeof request);
	write_metadata(&writer, metadata_bytes, UINT8_MAX);
	write_bytes(&writer, schema.data, schema.size);
	for (unsigned i = 0; i < players; i++) {
		struct seat_request seat = {.metadata_size = (uint16_t)metadata_bytes};
		snprintf(seat.name, sizeof seat.name, "p%u", i);
		write_bytes(&writer, &seat, sizeof seat);
		write_metadata(&writer, metadata_bytes, i);
	}

	struct match *match = calloc(1, sizeof *match);
	match->world = world;
	match->owner = &world->nodes[0];
	match->description.identity = request.identity;
	world->matches[world->match_count++] = match;
	if (!control_send(&world->nodes[0], &writer))
		return match;
	free(world->matches[--world->match_count]);
	return NULL;
}

struct match *match_create(struct world *world, const struct room_settings *settings,
			   unsigned players, size_t metadata_bytes)
{
	return create(world, settings, players, metadata_bytes, (struct bytes){0});
}

struct match *match_create_state(struct world *world, const struct room_settings *settings,
				 const struct schema *schema, unsigned players)
{
	uint8_t encoded[SCHEMA_BYTES_MAX];
	struct writer writer = writer_of(encoded, sizeof encoded);
	schema_write(&writer, schema);
	CHECK(world, !writer.failed);
	struct room_settings state_settings = *settings;
	state_settings.mode = MODE_STATE;
	return create(world, &state_settings, players, 0, writer_bytes(&writer));
}

enum engine_error match_command(struct match *match, enum ipc_type type, uint16_t seat)
{
	struct room_command command = {.record = match->next_record, .seat = seat};
	memcpy(command.instance, match->description.identity.instance, INSTANCE_BYTES);
	struct writer writer = control_begin(type);
	write_bytes(&writer, &command, sizeof command);
	return control_send(match->owner, &writer);
}

uint16_t match_add_seat(struct match *match, const char *name, enum role role, uint16_t replaces)
{
	struct ipc_seat request = {
		.replaces = replaces,
		.seat = {.role = role, .metadata_size = match->seat_metadata_bytes}};
	memcpy(request.instance, match->description.identity.instance, INSTANCE_BYTES);
	snprintf(request.seat.name, sizeof request.seat.name, "%s", name);
	struct writer writer = control_begin(IPC_SEAT);
	write_bytes(&writer, &request, sizeof request);
	write_metadata(&writer, match->seat_metadata_bytes, 0);
	if (control_send(match->owner, &writer))
		return NO_SEAT;
	uint16_t seat = 0;
	while (strcmp(match->seats[seat].name, name) != 0 || match->seats[seat].state == SEAT_LEFT)
		seat++;
	return seat;
}

void match_write_ticket(struct match *match, uint16_t seat, char text[TICKET_TEXT_BYTES_MAX])
{
	const struct fleet_key *key = &match->world->keys.keys[0];
	struct ticket ticket = {
		.pass = {.key_id = key->id,
			 .seat = seat,
			 .generation = match->seats[seat].generation},
		.node_count = 1,
		.nodes = {node_addresses_of(match->owner).addresses[0]},
		.standby_count = match->description.standby.count,
		.standbys = {match->description.standby.addresses[0]},
	};
	memcpy(ticket.pass.instance, match->description.identity.instance, INSTANCE_BYTES);
	seat_key_derive(ticket.seat_key, key, &ticket.pass);
	ticket_encode(&ticket, text);
}

const struct room_event *match_find_event(const struct match *match, enum event_kind kind,
					  unsigned skip)
{
	for (unsigned i = 0; i < match->event_count; i++)
		if (match->events[i].message.kind == kind && !skip--)
			return &match->events[i];
	return NULL;
}

/* Every message about a room starts with its instance. */
static struct match *match_of(struct world *world, const struct reader *body)
{
	for (unsigned i = 0; i < world->match_count; i++)
		if (!memcmp(world->matches[i]->description.identity.instance, body->at,
			    INSTANCE_BYTES))
			return world->matches[i];
	world_fail(world, __FILE__, __LINE__, "a message names a room that was created");
}

static void take_room(struct match *match, struct reader *body)
{
	read_into(body, &match->description, sizeof match->description);
	for (unsigned i = 0; i < match->description.seat_count; i++) {
		struct seat_report report;
		read_into(body, &report, sizeof report);
		match->seats[report.seat] = report;
		memset(match->results[report.seat], 0, sizeof *match->results);
		if (report.has_result)
			read_into(body, match->results[report.seat], report.result_size);
	}
	read_bytes(body, match->description.former_count * sizeof(struct result_holder));
	read_rest(body); /* the metadata */
	match->closed = match->description.state == ROOM_CLOSED;
}

static void take_event(struct match *match, struct reader *body)
{
	struct room_event event = {0};
	read_into(body, &event.message, sizeof event.message);
	for (unsigned i = 0; i < event.message.seat_count; i++) {
		struct event_seat seat;
		read_into(body, &seat, sizeof seat);
		if (i < ACTORS_MAX)
			event.seats[i] = seat.seat;
	}
	CHECK(match->world, event.message.text_size < sizeof event.text);
	read_into(body, event.text, event.message.text_size);
	if (match->event_count < WORLD_EVENTS_MAX)
		match->events[match->event_count++] = event;
}

static void take_records(struct match *match, struct reader *body)
{
	struct ipc_records message;
	read_into(body, &message, sizeof message);
	log_check_note_records(match, message.first_record, read_rest(body));
}

static void take_desync_log(struct match *match, struct reader *body)
{
	struct ipc_desync_log message;
	read_into(body, &message, sizeof message);
	struct bytes piece = read_rest(body);
	for (size_t i = 0; i < piece.size; i++)
		CHECK(match->world, piece.data[i] == (uint8_t)((message.offset + i) % 251));
	match->desync_log_bytes[message.seat] += piece.size;
}

bool control_receive(struct node *node, struct bytes message)
{
	struct world *world = node->world;
	struct reader body = reader_of(message.data, message.size);
	struct ipc_header header;
	read_into(&body, &header, sizeof header);
	CHECK(world, header.size == message.size);
	if (world->control_away)
		return false;

	bool is_for_disk = header.type == IPC_BACKFILL || header.type == IPC_READ_HISTORY;
	if (is_for_disk || header.type == IPC_RECORDS)
		disk_take_message(node, header.type, body);
	if (is_for_disk)
		return true;
	if (world->fleet && fleet_take_message(node, header.type, &body))
		return true;
	if (header.type == IPC_TAKEOVER_REQUEST)
		return false;
	if (header.type == IPC_FREE_SEATS) {
		struct match *match = match_of(world, &body);
		struct ipc_free_seats free_seats;
		read_into(&body, &free_seats, sizeof free_seats);
		match->description.free_seats = (uint16_t)free_seats.count;
	} else if (header.type == IPC_ERROR)
		world->last_error = read_u32(&body);
	else if (header.type == IPC_ROOM)
		take_room(match_of(world, &body), &body);
	else if (header.type == IPC_EVENT)
		take_event(match_of(world, &body), &body);
	else if (header.type == IPC_RECORDS)
		take_records(match_of(world, &body), &body);
	else if (header.type == IPC_DESYNC_LOG)
		take_desync_log(match_of(world, &body), &body);
	CHECK(world, !body.failed && !reader_left(&body));
	return true;
}

void control_return(struct world *world)
{
	world->control_away = false;
	struct writer writer = control_begin(IPC_SYNC);
	control_send(&world->nodes[0], &writer);
	for (unsigned i = 0; i < world->match_count; i++)
		match_command(world->matches[i], IPC_STREAM_REPLAY, 0);
}
