/* The socket to the dataplane: connecting, framing, and matching answers with their requests. */
#pragma once

#include <event2/event.h>

#include "common/error.h"
#include "control/rooms/report.h"

struct dataplane_link;

struct dataplane_listener {
	void *context;
	void (*hello)(void *context, const struct ipc_hello *hello);
	/* Hears of every ROOM, an answer too, before the caller who asked for it. */
	void (*report)(void *context, const struct room_report *report, bool asked);
	/* Any other message. False if it is malformed. */
	bool (*message)(void *context, const struct ipc_header *header, struct reader body);
	/* `stopped`: no dataplane listens, so its rooms are gone. Said again at each retry. */
	void (*away)(void *context, bool stopped);
};

/* With no report and ENGINE_OK, the dataplane was away or silent, and may or may not have acted. */
typedef void dataplane_answered(void *context, const struct room_report *report,
				enum engine_error error);

struct dataplane_link *dataplane_new(struct event_base *loop, const char *run_dir,
				     const struct dataplane_listener *listener,
				     struct error *error);

bool dataplane_is_connected(const struct dataplane_link *dataplane);

/* `answered`, unless it is NULL, is called exactly once, perhaps before this returns. */
void dataplane_ask(struct dataplane_link *dataplane, enum ipc_type type, unsigned core,
		   struct bytes body, dataplane_answered *answered, void *context);

/* Empty after an ERROR, and if the dataplane was away or silent. */
typedef void dataplane_fetched(void *context, struct bytes body, enum engine_error error);

/* Like dataplane_ask(), for the messages that HANDOVER or HISTORY answers. */
void dataplane_fetch(struct dataplane_link *dataplane, enum ipc_type type, unsigned core,
		     struct bytes body, dataplane_fetched *fetched, void *context);

/* For messages that have no answer. They are lost while the dataplane is away. */
void dataplane_tell(struct dataplane_link *dataplane, enum ipc_type type, unsigned core,
		    struct bytes body);

#define BYTES_OF(object) ((struct bytes){(const uint8_t *)&(object), sizeof(object)})

static inline struct room_command room_command_for(const struct room_identity *identity)
{
	struct room_command command;
	memset(&command, 0, sizeof command); /* the padding too, since it is sent */
	memcpy(command.instance, identity->instance, INSTANCE_BYTES);
	return command;
}

/* Whether another core might have space for the room. */
static inline bool engine_is_short(enum engine_error error)
{
	return error == ENGINE_NO_ROOMS_LEFT || error == ENGINE_NO_SEATS_LEFT ||
	       error == ENGINE_NO_HISTORY_LEFT;
}
