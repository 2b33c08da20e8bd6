/* The commands that control gives the dataplane about one room. */
#pragma once

#include "control/rooms/mirror.h"

struct requested_seat {
	const char *name;
	enum role role;
	bool role_given, is_join;
	struct bytes metadata;
	uint32_t generation;  /* only where a ticket that exists is to be honoured */
	struct json_t *pings; /* milliseconds by region; NULL if none were given */
};

/* `full`: no core has space. `answer` is then the last one's, if there is a core. */
typedef void room_opened(void *context, const struct ipc_answer *answer, bool full);

/* Gives a CREATE or an ADOPT to the least loaded core that has space. Frees `body`. */
void room_open(struct mirror *mirror, enum ipc_type type, struct bytes body, uint32_t weight,
	       room_opened *opened, void *context);

struct room_command room_command_for(const struct room_identity *identity);

/* For a command that names the room and nothing else. */
void room_ask(const struct mirror *mirror, const struct local_room *room, enum ipc_type type,
	      dataplane_answered *answered, void *context);

void room_ask_seat(const struct mirror *mirror, const struct local_room *room,
		   const struct requested_seat *player, uint16_t replaces,
		   dataplane_answered *answered, void *context);

/* Writes a seat_request and the metadata that follows it. */
void seat_request_write(struct writer *writer, const struct requested_seat *player,
			uint32_t ticket_ttl_s);
