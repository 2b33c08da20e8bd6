/* What each op does on the node that serves it. Each ends by answering its job. */
#pragma once

#include "control/api/job.h"
#include "control/rooms/link.h"

void operation_run(struct api_job *job);

/* In create.c. `room` is the open room of that name, or NULL. */
void create_run(struct api_job *job, const struct local_room *room);

void nodes_run(struct api_job *job);

/* In seats.c. A kick goes on from a DESCRIBE. */
void ticket_run(struct api_job *job, const struct local_room *room);
dataplane_answered kick_run;

void operation_ask(struct api_job *job, enum ipc_type type, const struct local_room *room,
		   dataplane_answered *answered);

/* Refuses the job, in the user's terms, unless there is a report. */
bool operation_refused(struct api_job *job, const struct room_report *report,
		       enum engine_error error);

/* `room`, `node`, `instance` and `state`. */
json_t *operation_reply(const struct api_job *job, const struct room_report *report);

/* The same seat always yields the same text. */
json_t *ticket_issue(const struct node *node, const struct room_report *report,
		     const struct seat_report *seat);

void seat_ask(struct node *node, const struct local_room *room, const struct requested_seat *player,
	      uint16_t replaces, dataplane_answered *answered, void *context);

/* Writes a seat_request and the metadata that follows it. */
void seat_request_write(struct writer *writer, const struct requested_seat *player,
			uint32_t ticket_ttl_s);
