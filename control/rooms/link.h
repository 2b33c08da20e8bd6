/* The socket to the dataplane: connecting, framing, and matching answers with their commands. */
#pragma once

#include "common/error.h"
#include "control/base/clock.h"
#include "control/rooms/report.h"

struct dataplane_link;

struct dataplane_listener {
	void *context;
	void (*hello)(void *context, const struct ipc_hello *hello);
	/* Any ROOM, an answer too. Returns the `room` of that answer. */
	struct local_room *(*report)(void *context, const struct room_report *report, bool asked);
	/* Any other message. False if it is malformed. */
	bool (*message)(void *context, const struct ipc_header *header, struct reader body);
	/* `stopped`: no dataplane listens, so its rooms are gone. Said again at each retry. */
	void (*away)(void *context, bool stopped);
};

enum answer_kind {
	ANSWER_NONE, /* the dataplane was away or silent, and may or may not have acted */
	ANSWER_ERROR,
	ANSWER_REPORT,
	ANSWER_BYTES, /* a HANDOVER */
};

/* The members of the other kinds are zero. */
struct ipc_answer {
	enum answer_kind kind;
	enum engine_error error;
	const struct room_report *report;
	struct local_room
		*room; /* up to date with the report; may be NULL only if it is not open */
	struct bytes body;
};

typedef void dataplane_answered(void *context, const struct ipc_answer *answer);

struct dataplane_link *dataplane_new(struct event_base *loop, const char *run_dir,
				     const struct dataplane_listener *listener,
				     struct error *error);

/* `answered`, unless it is NULL, is called exactly once, perhaps before this returns. */
void dataplane_ask(struct dataplane_link *dataplane, enum ipc_type type, unsigned core,
		   struct bytes body, dataplane_answered *answered, void *context);

/* For messages that have no answer. They are lost while the dataplane is away. */
void dataplane_tell(struct dataplane_link *dataplane, enum ipc_type type, unsigned core,
		    struct bytes body);
