#include "control/rooms/commands.h"

#include <stdlib.h>

#include "control/base/memory.h"

struct opening {
	struct mirror *mirror;
	enum ipc_type type;
	struct bytes body;
	uint32_t weight;
	room_opened *opened;
	void *context;
	unsigned core;
	uint64_t tried_cores;
};

static dataplane_answered on_open_answered;

static void end_opening(struct opening *opening, const struct ipc_answer *answer, bool full)
{
	opening->opened(opening->context, answer, full);
	free((void *)opening->body.data);
	free(opening);
}

static void try_next_core(struct opening *opening, const struct ipc_answer *last)
{
	struct mirror *mirror = opening->mirror;
	int core = rooms_least_loaded_core(&mirror->rooms, mirror->stats.core_count,
					   opening->tried_cores);
	if (core < 0) {
		end_opening(opening, last, true);
		return;
	}
	opening->core = (unsigned)core;
	/* Counted from now, so that a burst of rooms spreads over the cores. */
	mirror->rooms.load[core] += opening->weight;
	dataplane_ask(mirror->link, opening->type, opening->core, opening->body, on_open_answered,
		      opening);
}

static void on_open_answered(void *context, const struct ipc_answer *answer)
{
	struct opening *opening = context;
	opening->mirror->rooms.load[opening->core] -= opening->weight;
	opening->tried_cores |= 1ULL << opening->core;
	if (answer->error == ENGINE_NO_ROOMS_LEFT || answer->error == ENGINE_NO_SEATS_LEFT ||
	    answer->error == ENGINE_NO_HISTORY_LEFT)
		try_next_core(opening, answer);
	else
		end_opening(opening, answer, false);
}

void room_open(struct mirror *mirror, enum ipc_type type, struct bytes body, uint32_t weight,
	       room_opened *opened, void *context)
{
	struct opening *opening = allocate_zeroed(sizeof *opening);
	*opening = (struct opening){mirror, type, body, weight, opened, .context = context};
	try_next_core(opening, &(struct ipc_answer){.kind = ANSWER_NONE});
}

struct room_command room_command_for(const struct room_identity *identity)
{
	struct room_command command;
	memset(&command, 0, sizeof command); /* the padding too, since it is sent */
	memcpy(command.instance, identity->instance, INSTANCE_BYTES);
	return command;
}

void room_ask(const struct mirror *mirror, const struct local_room *room, enum ipc_type type,
	      dataplane_answered *answered, void *context)
{
	struct room_command command = room_command_for(&room->identity);
	dataplane_ask(mirror->link, type, room->core, BYTES_OF(command), answered, context);
}

void room_ask_seat(const struct mirror *mirror, const struct local_room *room,
		   const struct requested_seat *player, uint16_t replaces,
		   dataplane_answered *answered, void *context)
{
	uint8_t buffer[sizeof(struct ipc_seat) + METADATA_BYTES_MAX];
	struct writer writer = writer_of(buffer, sizeof buffer);
	struct ipc_seat message = {.replaces = replaces};

	memcpy(message.instance, room->identity.instance, INSTANCE_BYTES);
	write_bytes(&writer, &message, offsetof(struct ipc_seat, seat));
	seat_request_write(&writer, player, room->ticket_ttl_s);
	dataplane_ask(mirror->link, IPC_SEAT, room->core, writer_bytes(&writer), answered, context);
}

void seat_request_write(struct writer *writer, const struct requested_seat *player,
			uint32_t ticket_ttl_s)
{
	struct seat_request seat = {
		.expires_unix_s = unix_ms() / MS_PER_S + ticket_ttl_s,
		.generation = player->generation,
		.metadata_size = (uint16_t)player->metadata.size,
		.role = player->role,
		.is_join = player->is_join,
	};
	format_into(seat.name, sizeof seat.name, "%s", player->name);
	write_bytes(writer, &seat, sizeof seat);
	write_bytes(writer, player->metadata.data, player->metadata.size);
}
