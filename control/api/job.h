/* One request, from its entry in a stream to its reply. */
#pragma once

#include "control/api/request.h"
#include "control/api/search.h"
#include "control/fleet/gateways.h"
#include "control/migration/drain.h"

/* What serving requests takes. */
struct api {
	struct event_base *loop;
	const char *node_name;
	const struct fleet_keys *keys;
	struct mirror *mirror;
	struct redis_session *redis;
	const struct lease *lease;
	struct peers *peers;
	struct directory *directory;
	const struct gateways *gateways;
	struct drain *drain;
	struct write_queue *writes;
	struct searches *searches;
};

enum { ENTRY_ID_BYTES = 48 };

struct stream_entry {
	const char *stream, *id;
	const char *origin;     /* the id that the matchmaker's XADD returned */
	const char *full_nodes; /* those that had no space for the room, each followed by a tab */
	const char *json;       /* NULL if there is none, and empty if it was too long to keep */
	size_t json_size;
};

struct api_job {
	const struct api *api;
	struct consumer *consumer;
	struct api_request request;
	const char *room; /* the request's, or `join.room` */
	bool valid;
	bool waited;          /* for the leases, after Redis stalled */
	bool refreshed_peers; /* since a node had just joined or changed */
	struct error problem; /* why it is not valid, or why the last core had no space */
	const char *stream;
	char id[ENTRY_ID_BYTES], origin[ENTRY_ID_BYTES];
	char *json, *full_nodes;
	size_t json_size;
	unsigned retries;      /* times that Redis and this node disagreed about its room */
	struct api_job *next;  /* waits for the same room or key, or to be read */
	uint64_t answer_by_ms; /* if it waits for a drain, or for rooms to be listed */
	struct {
		config_name new_room; /* the name for one, if none is open */
		config_name room;     /* where it was last routed to */
		config_name unfit;    /* one that has no seat for the player */
		unsigned unfit_count;
		json_t *reply; /* while its room is being registered */
	} join;
};

struct api_job *job_new(const struct api *api, const struct stream_entry *entry);
void job_read_request(struct api_job *job);
void job_free(struct api_job *job);

/* The key of the request's idempotency record. */
struct key job_done_key(const struct api_job *job);

/* Each of these ends the caller's use of the job. */

/* Takes `fields`, which follow "ok": true. */
void job_succeed(struct api_job *job, json_t *fields);
void job_refuse(struct api_job *job, const char *code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void job_refuse_missing_room(struct api_job *job);

/* Answers a retry from its idempotency record. */
void job_repeat_reply(struct api_job *job, const char *remembered);
