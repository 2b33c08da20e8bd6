/* One request on its way: routed in Redis, then served here or passed on, then answered. */
#pragma once

#include "control/api/request.h"
#include "control/node.h"

enum { ENTRY_ID_BYTES = 48 };

/* A stream entry. */
struct stream_entry {
	const char *stream, *id;
	const char *origin;     /* the id that the matchmaker's XADD returned */
	const char *full_nodes; /* those that had no space for the room, each followed by a tab */
	const char *json;       /* NULL if there is none, and empty if it was too long to keep */
	size_t json_size;
};

struct api_job {
	struct node *node;
	struct api_request request;
	bool valid;
	bool waited;          /* for the leases, after Redis stalled */
	struct error problem; /* why it is not valid, or why the last core had no space */
	const char *stream;
	char id[ENTRY_ID_BYTES], origin[ENTRY_ID_BYTES];
	char *json, *full_nodes;
	size_t json_size;
	unsigned retries;     /* times that Redis and this node disagreed about its room */
	struct api_job *next; /* waits for the same room, or to be read */

	/* While a create looks for a core: */
	struct room_identity identity;
	unsigned core;
	uint64_t full_cores;
	struct room_report created; /* while the room is being listed; without results */
};

struct api_job *job_new(struct node *node, const struct stream_entry *entry);

/* Parses the request, which then takes many times the memory of its text. */
void job_read(struct api_job *job);
void job_start(struct api_job *job);
void job_free(struct api_job *job);

/* Each of these ends the caller's use of the job. */

/* Takes `fields`, which follow "ok": true. */
void job_succeed(struct api_job *job, json_t *fields);
void job_refuse(struct api_job *job, const char *code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void job_refuse_missing_room(struct api_job *job);

/* For a job whose room turned out to be elsewhere. */
void job_reroute(struct api_job *job);

/* For a create that no core of this node has space for. */
void job_place_elsewhere(struct api_job *job);
