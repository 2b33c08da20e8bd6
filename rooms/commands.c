/* Acting on control's messages. One that is refused changes nothing. */
#include "rooms/core.h"
#include "rooms/lifecycle.h"
#include "rooms/reports.h"
#include "rooms/roster.h"

static bool is_name(const char name[NAME_BYTES_MAX + 1])
{
	return name[0] && memchr(name, '\0', NAME_BYTES_MAX + 1);
}

static bool read_metadata(struct reader *reader, const struct seat_request *request,
			  struct bytes *metadata)
{
	*metadata = read_bytes(reader, request->metadata_size);
	return !reader->failed && metadata->size <= METADATA_BYTES_MAX &&
	       request->role < ROLE_COUNT && is_name(request->name);
}

/* Checks the seats of a CREATE, and adds up what they need of the roster. */
static bool measure_seats(struct reader reader, unsigned count, size_t *roster_bytes)
{
	for (unsigned i = 0; i < count; i++) {
		struct seat_request request;
		struct bytes metadata;
		read_into(&reader, &request, sizeof request);
		if (!read_metadata(&reader, &request, &metadata))
			return false;
		*roster_bytes += roster_entry_bytes(strlen(request.name) + metadata.size);
	}
	return true;
}

static enum engine_error seat_everyone(struct room *room, struct reader *reader, unsigned count)
{
	enum engine_error error = ENGINE_OK;
	for (unsigned i = 0; !error && i < count; i++) {
		struct seat_request request;
		read_into(reader, &request, sizeof request);
		error = roster_admit(room, &request, read_bytes(reader, request.metadata_size),
				     NO_SEAT);
	}
	return error;
}

static enum engine_error create(struct engine *engine, struct reader *reader, struct room **room)
{
	struct create_message request;
	read_into(reader, &request, sizeof request);
	struct bytes metadata = read_bytes(reader, request.metadata_size);
	size_t roster_bytes = roster_entry_bytes(metadata.size);
	if (reader->failed || metadata.size > METADATA_BYTES_MAX ||
	    request.seat_count > SEATS_MAX || !is_name(request.identity.name) ||
	    room_settings_check(&request.settings) ||
	    !measure_seats(*reader, request.seat_count, &roster_bytes))
		return ENGINE_MALFORMED;
	if ((*room = room_find(engine, request.identity.instance)))
		return ENGINE_OK;

	enum engine_error error = room_create(engine, &request, roster_bytes, room);
	if (error)
		return error;
	roster_start(*room, metadata);
	if ((error = seat_everyone(*room, reader, request.seat_count)))
		room_destroy(*room);
	return error;
}

static enum engine_error add_seat(struct engine *engine, struct reader *reader, struct room **room)
{
	struct seat_message request;
	struct bytes metadata;
	read_into(reader, &request, sizeof request);
	if (!read_metadata(reader, &request.seat, &metadata))
		return ENGINE_MALFORMED;
	if (!(*room = room_find(engine, request.instance)))
		return ENGINE_NO_SUCH_ROOM;
	if ((*room)->state >= ROOM_CLOSING)
		return ENGINE_WRONG_STATE;
	return roster_admit(*room, &request.seat, metadata, request.replaces);
}

static enum engine_error kick(struct room *room, uint16_t number)
{
	if (room->state >= ROOM_CLOSING)
		return ENGINE_WRONG_STATE;
	if (number >= room->seat_count || room->seats[number].state == SEAT_FREE)
		return ENGINE_NO_SUCH_SEAT;
	if (seat_is_held(&room->seats[number]))
		seat_evict(room, &room->seats[number], REASON_KICKED);
	return ENGINE_OK;
}

static void restart_feed(struct room *room, uint32_t record)
{
	room->fed_record = (uint32_t)least(record, room->log.end_record);
	room->feed_generation = room->engine->feed_generation;
	room->feed_at_us = room->flush_feed_at_us = 0;
	room_schedule(room);
}

static enum engine_error command_room(struct engine *engine, enum message_type type,
				      struct reader *reader, struct room **room)
{
	struct room_command command;
	read_into(reader, &command, sizeof command);
	if (reader->failed)
		return ENGINE_MALFORMED;
	if (!(*room = room_find(engine, command.instance)))
		return ENGINE_NO_SUCH_ROOM;

	switch (type) {
	case MESSAGE_KICK:
		return kick(*room, command.seat);
	case MESSAGE_PAUSE:
		return lifecycle_pause(*room);
	case MESSAGE_RESUME:
		return lifecycle_resume(*room);
	case MESSAGE_CLOSE:
		lifecycle_end(*room, REASON_CLOSED);
		return ENGINE_OK;
	case MESSAGE_DESCRIBE:
		return ENGINE_OK;
	case MESSAGE_FEED:
		restart_feed(*room, command.record);
		return ENGINE_OK;
	case MESSAGE_RELEASE:
		if ((*room)->state == ROOM_CLOSED)
			room_destroy(*room);
		return ENGINE_OK;
	default:
		return ENGINE_MALFORMED;
	}
}

static void begin_sync(struct engine *engine)
{
	engine->feed_generation++;
	engine->sync_room = 0;
	engine->sync_at_us = engine->now_us;
}

void engine_command(struct engine *engine, struct bytes message, uint64_t now_us)
{
	struct reader reader = reader_of(message.data, message.size);
	struct message_header header;
	read_into(&reader, &header, sizeof header);
	engine_set_time(engine, now_us);
	if (header.type == MESSAGE_SYNC) {
		begin_sync(engine);
		return;
	}

	struct room *room = NULL;
	enum engine_error error = header.type == MESSAGE_CREATE ? create(engine, &reader, &room)
				  : header.type == MESSAGE_SEAT
					  ? add_seat(engine, &reader, &room)
					  : command_room(engine, header.type, &reader, &room);
	outbox_flush(engine);
	if (header.type == MESSAGE_FEED || header.type == MESSAGE_RELEASE)
		return;
	if (error)
		report_error(engine, error, header.request);
	else
		report_room(room, header.request);
}
