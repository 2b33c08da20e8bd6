/* What each op does on the node that serves it. Each ends by answering its job. */
#pragma once

#include "control/api/route.h"

void operation_run(struct api_job *job);

/* In create.c. `room` is the open room of that name, or NULL. */
void create_run(struct api_job *job, const struct local_room *room);

/* In join.c. */
void join_run(struct api_job *job, const struct local_room *room);

/* In nodes.c. */
void nodes_run(struct api_job *job);
void drain_run(struct api_job *job);
void undrain_run(struct api_job *job);

/* In seats.c. A kick goes on from a DESCRIBE. */
void ticket_run(struct api_job *job, const struct local_room *room);
dataplane_answered kick_run;

/* True if the job's room is frozen. The job is then routed again once its migration is decided. */
bool operation_is_held(struct api_job *job);

/* Refuses the job, in the user's terms, unless the answer is a report. */
bool operation_refused(struct api_job *job, const struct ipc_answer *answer);
void operation_refuse_unanswered(struct api_job *job);

/* `room`, `node`, `instance` and `state`. */
json_t *operation_reply(const struct api_job *job, const struct room_report *report);

/* The same seat always yields the same text. */
json_t *ticket_issue(const struct api *api, const struct room_report *report,
		     const struct seat_report *seat);

/* For an op about one player. */
json_t *ticket_reply(const struct api_job *job, const struct room_report *report,
		     const struct seat_report *seat);
