/* Acting on control's messages. One that is refused changes nothing. */
#include "rooms/engine.h"
#include "rooms/failover/backfill.h"
#include "rooms/failover/checkpoints.h"
#include "rooms/lifecycle/create.h"
#include "rooms/lifecycle/lifecycle.h"
#include "rooms/lifecycle/room_report.h"
#include "rooms/lifecycle/seating.h"
#include "rooms/lifecycle/seats.h"
#include "rooms/migration/migration.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/history_window.h"
#include "rooms/room/replay_stream.h"
#include "rooms/room/reports.h"
#include "rooms/room/roster.h"
#include "rooms/rx/receive.h"
#include "rooms/state/state_room.h"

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
		error = seating_enroll(room, &request, read_bytes(reader, request.metadata_size));
	}
	return error;
}

static enum engine_error create(struct engine *engine, struct reader *reader, struct room **room)
{
	struct ipc_create request;
	read_into(reader, &request, sizeof request);
	struct bytes metadata = read_bytes(reader, request.metadata_size);
	struct bytes schema = read_bytes(reader, request.schema_size);
	size_t roster_bytes = roster_entry_bytes(metadata.size);
	if (reader->failed || metadata.size > METADATA_BYTES_MAX ||
	    request.seat_count > seat_limits_of(&request.settings).seats ||
	    !is_name(request.identity.name) || request.identity.labels[LABELS_TEXT_BYTES - 1] ||
	    request.identity.key[NAME_BYTES_MAX] || room_settings_check(&request.settings) ||
	    !measure_seats(*reader, request.seat_count, &roster_bytes))
		return ENGINE_MALFORMED;
	if ((*room = room_find(engine, request.identity.instance)))
		return ENGINE_OK;

	enum engine_error error = room_create(engine, &request, roster_bytes, 1, room);
	if (error)
		return error;
	roster_start(*room, metadata);
	if ((request.settings.mode == MODE_STATE && (error = state_room_create(*room, schema))) ||
	    (error = seat_everyone(*room, reader, request.seat_count)))
		room_destroy(*room);
	return error;
}

static enum engine_error add_seat(struct engine *engine, struct reader *reader, struct room **room,
				  struct seat **seat)
{
	struct ipc_seat request;
	struct bytes metadata;
	read_into(reader, &request, sizeof request);
	if (!read_metadata(reader, &request.seat, &metadata))
		return ENGINE_MALFORMED;
	if (!(*room = room_find(engine, request.instance)))
		return ENGINE_NO_SUCH_ROOM;
	if ((*room)->freeze == FROZEN_LEAVING)
		return ENGINE_MOVING;
	if ((*room)->state >= ROOM_CLOSING)
		return ENGINE_WRONG_STATE;
	return seating_admit(*room, &request.seat, metadata, request.replaces, seat);
}

static enum engine_error kick(struct room *room, uint16_t number, struct seat **seat)
{
	if (room->state >= ROOM_CLOSING)
		return ENGINE_WRONG_STATE;
	if (number >= room->seat_count || room->seats[number].state == SEAT_FREE)
		return ENGINE_NO_SUCH_SEAT;
	*seat = &room->seats[number];
	if (seat_is_held(*seat))
		seat_evict(room, *seat, REASON_KICKED);
	return ENGINE_OK;
}

static enum engine_error command_room(struct engine *engine, const struct ipc_header *header,
				      struct reader *reader, struct room **room, struct seat **seat)
{
	enum ipc_type type = header->type;
	struct room_command command;
	read_into(reader, &command, sizeof command);
	if (reader->failed)
		return ENGINE_MALFORMED;
	if (!(*room = room_find(engine, command.instance)))
		return ENGINE_NO_SUCH_ROOM;

	if ((*room)->freeze == FROZEN_LEAVING && type >= IPC_KICK && type <= IPC_CLOSE)
		return ENGINE_MOVING;

	switch (type) {
	case IPC_KICK:
		return kick(*room, command.seat, seat);
	case IPC_START:
		return lifecycle_request_start(*room);
	case IPC_PAUSE:
	case IPC_RESUME:
		return lifecycle_set_paused(*room, type == IPC_PAUSE);
	case IPC_CLOSE:
		lifecycle_end(*room, REASON_CLOSED);
		return ENGINE_OK;
	case IPC_DESCRIBE:
		return ENGINE_OK;
	case IPC_STREAM_REPLAY:
		replay_stream_start(*room, command.record);
		return ENGINE_OK;
	case IPC_RELEASE:
		if ((*room)->state >= ROOM_CLOSED)
			room_destroy(*room);
		return ENGINE_OK;
	case IPC_FREEZE:
		return migration_freeze(*room, header->request);
	case IPC_THAW:
		return migration_thaw(*room);
	case IPC_START_BACKFILL:
		backfill_start(*room, command.record);
		return ENGINE_OK;
	case IPC_STOP_BACKFILL:
		backfill_stop(*room);
		return ENGINE_OK;
	default:
		return ENGINE_MALFORMED;
	}
}

static enum engine_error adopt(struct engine *engine, struct reader *reader, struct room **room)
{
	struct ipc_handover message;
	read_into(reader, &message, sizeof message);
	return reader->failed ? ENGINE_MALFORMED
			      : migration_adopt(engine, &message, read_rest(reader), room);
}

static enum engine_error take_history(struct engine *engine, struct reader *reader)
{
	struct ipc_history_read request;
	struct history_block block;
	read_into(reader, &request, sizeof request);
	struct room *room = reader->failed ? NULL : room_find(engine, request.instance);
	if (room)
		window_take_block(room, &request,
				  history_block_read(&block, reader) ? &block : NULL);
	return ENGINE_OK;
}

static enum engine_error note_stored(struct engine *engine, struct reader *reader)
{
	struct ipc_stored stored;
	read_into(reader, &stored, sizeof stored);
	struct room *room = reader->failed ? NULL : room_find(engine, stored.instance);
	if (room)
		replay_stream_note_stored(room, &stored);
	return ENGINE_OK;
}

static enum engine_error take_room_node(struct engine *engine, enum ipc_type type,
					struct reader *reader, struct room **room)
{
	struct ipc_room_node message;
	read_into(reader, &message, sizeof message);
	uint32_t decision = type == IPC_TAKEOVER_DECISION ? read_u32(reader) : 0;
	if (reader->failed || message.node.count > TICKET_ADDRESSES_MAX ||
	    decision > TAKEOVER_DESCRIBE)
		return ENGINE_MALFORMED;
	if (type == IPC_TAKEOVER_DECISION) {
		receive_takeover_decision(engine, decision, &message);
		return ENGINE_OK;
	}
	if (!(*room = room_find(engine, message.instance)))
		return ENGINE_NO_SUCH_ROOM;
	if (type == IPC_MOVED)
		return migration_finish(*room, message.epoch, &message.node);
	checkpoints_set_standby(*room, &message.node);
	return ENGINE_OK;
}

static enum engine_error begin_sync(struct engine *engine)
{
	engine->control_generation++;
	engine->sync_room = 0;
	engine->sync_at_us = engine->now_us;
	return ENGINE_OK;
}

/* Sets `*seat` too if the message is about one. */
static enum engine_error act(struct engine *engine, const struct ipc_header *header,
			     struct reader *reader, struct room **room, struct seat **seat)
{
	switch (header->type) {
	case IPC_CREATE:
		return create(engine, reader, room);
	case IPC_SEAT:
		return add_seat(engine, reader, room, seat);
	case IPC_SYNC:
		return begin_sync(engine);
	case IPC_LIST_SEATS:
		report_seat_list(engine, read_u32(reader), header->request);
		return ENGINE_OK;
	case IPC_ADOPT:
		return adopt(engine, reader, room);
	case IPC_HISTORY:
		return take_history(engine, reader);
	case IPC_STORED:
		return note_stored(engine, reader);
	case IPC_OWNER:
		read_into(reader, &engine->owner, sizeof engine->owner);
		return ENGINE_OK;
	case IPC_MOVED:
	case IPC_STANDBY:
	case IPC_TAKEOVER_DECISION:
		return take_room_node(engine, header->type, reader, room);
	default:
		return command_room(engine, header, reader, room, seat);
	}
}

/* By ROOM or ERROR. */
static bool is_answered(enum ipc_type type)
{
	return (type < IPC_STREAM_REPLAY || type > IPC_SYNC) && type != IPC_STANDBY &&
	       type != IPC_TAKEOVER_DECISION && type != IPC_OWNER && type != IPC_LIST_SEATS;
}

void engine_command(struct engine *engine, struct bytes message, uint64_t now_us)
{
	struct reader reader = reader_of(message.data, message.size);
	struct ipc_header header;
	struct room *room = NULL;
	struct seat *seat = NULL;
	read_into(&reader, &header, sizeof header);
	engine_set_time(engine, now_us);
	enum engine_error error = act(engine, &header, &reader, &room, &seat);
	tx_flush(engine);

	if (!is_answered(header.type))
		return;
	if (error)
		report_error(engine, error, header.request);
	else if (seat)
		report_seat(room, seat, header.request);
	else if (header.type != IPC_FREEZE)
		report_room(room, header.request);
}
