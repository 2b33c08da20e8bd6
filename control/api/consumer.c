#include "control/api/consumer.h"

#include <assert.h>
#include <search.h>

#include "control/api/route.h"

#define BATCH_REQUESTS "64"
#define BLOCK_MS "1000"
/* Longer than a live control holds a request. */
#define ABANDONED_AFTER_MS "8000"

enum { JOBS_MAX = 256, JOB_BYTES_MAX = 2 * REQUEST_BYTES_MAX, RECLAIM_EVERY_MS = 2000 };
enum { SHARED, INBOX, PEER_RPC, STREAM_COUNT };

static const char NEW_ENTRIES[] = ">";

struct consumer {
	const struct api *api;
	const struct peer_rpc *rpc;
	bool allowed, reading;
	const char *streams[STREAM_COUNT];
	char cursors[STREAM_COUNT][ENTRY_ID_BYTES];
	uint64_t reclaimed_ms;
	unsigned job_count;
	size_t job_bytes; /* of the texts of the jobs that have been read */
	struct api_job *unread, **unread_end;
	void *in_progress; /* a search tree of the job that each subject is at */
};

static void read_more(struct consumer *consumer);

/* Requests for one room take turns, and so do joins for one key. NULL if it need not wait. */
static const char *subject_of(const struct api_job *job)
{
	return job->request.op == OP_JOIN ? job->request.key : job->request.room;
}

static int compare_subjects(const void *first, const void *second)
{
	const struct api_job *a = first, *b = second;
	return (a->request.op == OP_JOIN) - (b->request.op == OP_JOIN)
		       ?: strcmp(subject_of(a), subject_of(b));
}

static void start_in_turn(struct consumer *consumer, struct api_job *job)
{
	struct api_job *last = job;
	if (subject_of(job))
		last = *(struct api_job **)must(
			tsearch(job, &consumer->in_progress, compare_subjects));
	if (last == job) {
		route_job(job);
		return;
	}
	while (last->next)
		last = last->next;
	last->next = job;
}

static struct api_job *take_unread(struct consumer *consumer)
{
	struct api_job *job = consumer->unread;
	consumer->unread = job->next;
	if (!consumer->unread)
		consumer->unread_end = &consumer->unread;
	job->next = NULL;
	return job;
}

static void start_unread(struct consumer *consumer)
{
	while (consumer->unread && consumer->job_bytes < JOB_BYTES_MAX) {
		struct api_job *job = take_unread(consumer);
		consumer->job_count++;
		consumer->job_bytes += job->json_size;
		/* Parsed, a request takes many times the memory of its text. */
		job_read_request(job);
		start_in_turn(consumer, job);
	}
}

void consumer_retire(struct api_job *job)
{
	struct consumer *consumer = job->consumer;
	assert(consumer->job_count && consumer->job_bytes >= job->json_size);
	struct api_job *next = job->next;
	if (subject_of(job))
		tdelete(job, &consumer->in_progress, compare_subjects);
	consumer->job_count--;
	consumer->job_bytes -= job->json_size;
	job_free(job);
	if (next)
		start_in_turn(consumer, next);
	start_unread(consumer);
	read_more(consumer);
}

static const redisReply *field_of(const redisReply *entry, const char *name)
{
	const redisReply *fields = entry->element[1];
	for (size_t i = 0; i + 1 < fields->elements; i += 2)
		if (strcmp(reply_text(fields, i), name) == 0)
			return fields->element[i + 1];
	return NULL;
}

static const char *text_of(const redisReply *field, const char *otherwise)
{
	return field && field->str ? field->str : otherwise;
}

static void take_entry(struct consumer *consumer, unsigned stream, const redisReply *entry)
{
	if (entry->elements < 2)
		return;
	if (stream == PEER_RPC) {
		peer_rpc_receive(consumer->rpc, reply_text(entry, 0), entry->element[1]);
		return;
	}
	const redisReply *json = field_of(entry, REQUEST_FIELD);
	const redisReply *origin = stream == INBOX ? field_of(entry, "origin") : NULL;
	const redisReply *full = stream == INBOX ? field_of(entry, "full") : NULL;
	struct stream_entry fields = {
		.stream = consumer->streams[stream],
		.id = reply_text(entry, 0),
		.origin = text_of(origin, reply_text(entry, 0)),
		.full_nodes = text_of(full, ""),
		.json = json ? text_of(json, "") : NULL,
	};
	if (json) /* of a string that is too long, the size limit leaves only the size */
		fields.json_size = json->str ? (size_t)json->len : (size_t)json->integer;
	struct api_job *job = *consumer->unread_end = job_new(consumer->api, &fields);
	job->consumer = consumer;
	consumer->unread_end = &job->next;
	start_unread(consumer);
}

static void take_stream(struct consumer *consumer, const redisReply *named)
{
	unsigned stream = PEER_RPC;
	while (stream > SHARED && strcmp(reply_text(named, 0), consumer->streams[stream]) != 0)
		stream--;
	const redisReply *entries = named->element[1];
	char *cursor = consumer->cursors[stream];

	if (strcmp(cursor, NEW_ENTRIES) != 0)
		format_into(cursor, ENTRY_ID_BYTES, "%s",
			    entries->elements
				    ? reply_text(entries->element[entries->elements - 1], 0)
				    : NEW_ENTRIES);
	for (size_t i = 0; i < entries->elements; i++)
		take_entry(consumer, stream, entries->element[i]);
}

static void on_read(void *context, const redisReply *reply)
{
	struct consumer *consumer = context;
	for (size_t i = 0; reply && i < reply->elements; i++)
		take_stream(consumer, reply->element[i]);
	consumer->reading = false;
	read_more(consumer);
}

static void on_reclaimed(void *context, const redisReply *reply)
{
	struct consumer *consumer = context;
	for (size_t i = 0; reply && reply->elements > 1 && i < reply->element[1]->elements; i++)
		take_entry(consumer, SHARED, reply->element[1]->element[i]);
	consumer->reading = false;
	read_more(consumer);
}

static void read_more(struct consumer *consumer)
{
	const struct api *api = consumer->api;
	if (!consumer->allowed || consumer->reading || consumer->unread ||
	    consumer->job_count >= JOBS_MAX)
		return;
	consumer->reading = true;
	if (monotonic_ms() - consumer->reclaimed_ms >= RECLAIM_EVERY_MS) {
		consumer->reclaimed_ms = monotonic_ms();
		session_read(api->redis,
			     WORDS("XAUTOCLAIM", consumer->streams[SHARED], CONSUMER_GROUP,
				   api->node_name, ABANDONED_AFTER_MS, "0", "COUNT",
				   BATCH_REQUESTS),
			     on_reclaimed, consumer);
		return;
	}
	session_read(api->redis,
		     WORDS("XREADGROUP", "GROUP", CONSUMER_GROUP, api->node_name, "COUNT",
			   BATCH_REQUESTS, "BLOCK", BLOCK_MS, "STREAMS", consumer->streams[SHARED],
			   consumer->streams[INBOX], consumer->streams[PEER_RPC],
			   consumer->cursors[SHARED], consumer->cursors[INBOX],
			   consumer->cursors[PEER_RPC]),
		     on_read, consumer);
}

void consumer_allow(struct consumer *consumer, bool allowed)
{
	consumer->allowed = allowed;
	read_more(consumer);
}

void consumer_rewind(struct consumer *consumer)
{
	consumer->allowed = false;
	while (consumer->unread)
		job_free(take_unread(consumer));
	consumer->reclaimed_ms = monotonic_ms();
	for (unsigned i = 0; i < STREAM_COUNT; i++)
		format_into(consumer->cursors[i], ENTRY_ID_BYTES, "0");
}

struct consumer *consumer_new(const struct api *api, const struct peer_rpc *rpc)
{
	const struct keyspace *keys = session_keys(api->redis);
	struct consumer *consumer = allocate_zeroed(sizeof *consumer);
	*consumer = (struct consumer){api, rpc, .unread_end = &consumer->unread};
	consumer->streams[SHARED] = keys->requests.name;
	consumer->streams[INBOX] = keys->inbox.name;
	consumer->streams[PEER_RPC] = keys->peer_rpc.name;
	consumer_rewind(consumer);
	return consumer;
}
