#include "control/api/consumer.h"

#include <search.h>

#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/session.h"
#include "control/migration/peer_rpc.h"

#define BATCH_REQUESTS "64"
#define BLOCK_MS "1000"
/* Longer than a live control holds a request. */
#define ABANDONED_AFTER_MS "8000"

enum { JOBS_MAX = 256, JOB_BYTES_MAX = 2 * REQUEST_BYTES_MAX, RESCUE_EVERY_MS = 2000 };
enum { SHARED, INBOX, LETTERS, STREAM_COUNT };

static const char NEW_ENTRIES[] = ">";

struct intake {
	struct node *node;
	bool allowed, reading;
	const char *streams[STREAM_COUNT];
	char cursors[STREAM_COUNT][ENTRY_ID_BYTES];
	uint64_t rescued_ms;
	unsigned job_count;
	size_t job_bytes; /* of the texts of the jobs that have been read */
	struct job *unread, **unread_end;
	void *busy_rooms; /* a search tree of the job that each room is at */
};

static void read_more(struct intake *intake);

static int compare_rooms(const void *a, const void *b)
{
	return strcmp(((const struct job *)a)->request.room, ((const struct job *)b)->request.room);
}

static void start_in_turn(struct intake *intake, struct job *job)
{
	struct job *last = job;
	if (job->request.room)
		last = *(struct job **)must(tsearch(job, &intake->busy_rooms, compare_rooms));
	if (last == job) {
		job_start(job);
		return;
	}
	while (last->next)
		last = last->next;
	last->next = job;
}

static struct job *take_unread(struct intake *intake)
{
	struct job *job = intake->unread;
	intake->unread = job->next;
	if (!intake->unread)
		intake->unread_end = &intake->unread;
	job->next = NULL;
	return job;
}

static void start_unread(struct intake *intake)
{
	while (intake->unread && intake->job_bytes < JOB_BYTES_MAX) {
		struct job *job = take_unread(intake);
		intake->job_count++;
		intake->job_bytes += job->json_size;
		job_read(job);
		start_in_turn(intake, job);
	}
}

void intake_retire(struct intake *intake, struct job *job)
{
	struct job *next = job->next;
	if (job->request.room)
		tdelete(job, &intake->busy_rooms, compare_rooms);
	intake->job_count--;
	intake->job_bytes -= job->json_size;
	job_free(job);
	if (next)
		start_in_turn(intake, next);
	start_unread(intake);
	read_more(intake);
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

/* The sieve leaves only the size of a string that is too long. */
static size_t size_of(const redisReply *field)
{
	return field->str ? (size_t)field->len : (size_t)field->integer;
}

static void take_entry(struct intake *intake, unsigned stream, const redisReply *entry)
{
	if (entry->elements < 2)
		return;
	if (stream == LETTERS) {
		letters_receive(intake->node, reply_text(entry, 0),
				text_of(field_of(entry, "letter"), ""));
		return;
	}
	const redisReply *json = field_of(entry, REQUEST_FIELD);
	const redisReply *origin = stream == INBOX ? field_of(entry, "origin") : NULL;
	const redisReply *full = stream == INBOX ? field_of(entry, "full") : NULL;
	struct delivery delivery = {
		.stream = intake->streams[stream],
		.id = reply_text(entry, 0),
		.origin = text_of(origin, reply_text(entry, 0)),
		.full_nodes = text_of(full, ""),
		.json = json ? text_of(json, "") : NULL,
		.json_size = json ? size_of(json) : 0,
	};
	struct job *job = *intake->unread_end = job_new(intake->node, &delivery);
	intake->unread_end = &job->next;
	start_unread(intake);
}

static void take_stream(struct intake *intake, const redisReply *named)
{
	unsigned stream = LETTERS;
	while (stream > SHARED && strcmp(reply_text(named, 0), intake->streams[stream]) != 0)
		stream--;
	const redisReply *entries = named->element[1];
	char *cursor = intake->cursors[stream];

	if (strcmp(cursor, NEW_ENTRIES) != 0)
		format_into(cursor, ENTRY_ID_BYTES, "%s",
			    entries->elements
				    ? reply_text(entries->element[entries->elements - 1], 0)
				    : NEW_ENTRIES);
	for (size_t i = 0; i < entries->elements; i++)
		take_entry(intake, stream, entries->element[i]);
}

static void on_read(void *context, const redisReply *reply)
{
	struct intake *intake = context;
	for (size_t i = 0; reply && i < reply->elements; i++)
		take_stream(intake, reply->element[i]);
	intake->reading = false;
	read_more(intake);
}

static void on_rescued(void *context, const redisReply *reply)
{
	struct intake *intake = context;
	for (size_t i = 0; reply && reply->elements > 1 && i < reply->element[1]->elements; i++)
		take_entry(intake, SHARED, reply->element[1]->element[i]);
	intake->reading = false;
	read_more(intake);
}

static void read_more(struct intake *intake)
{
	struct node *node = intake->node;
	if (!intake->allowed || intake->reading || intake->unread || intake->job_count >= JOBS_MAX)
		return;
	intake->reading = true;
	if (monotonic_ms() - intake->rescued_ms >= RESCUE_EVERY_MS) {
		intake->rescued_ms = monotonic_ms();
		redis_read(node->redis,
			   WORDS("XAUTOCLAIM", intake->streams[SHARED], CONSUMER_GROUP,
				 node->config.node.name, ABANDONED_AFTER_MS, "0", "COUNT",
				 BATCH_REQUESTS),
			   on_rescued, intake);
		return;
	}
	redis_read(node->redis,
		   WORDS("XREADGROUP", "GROUP", CONSUMER_GROUP, node->config.node.name, "COUNT",
			 BATCH_REQUESTS, "BLOCK", BLOCK_MS, "STREAMS", intake->streams[SHARED],
			 intake->streams[INBOX], intake->streams[LETTERS], intake->cursors[SHARED],
			 intake->cursors[INBOX], intake->cursors[LETTERS]),
		   on_read, intake);
}

void intake_allow(struct intake *intake, bool allowed)
{
	intake->allowed = allowed;
	read_more(intake);
}

void intake_rewind(struct intake *intake)
{
	intake->allowed = false;
	while (intake->unread)
		job_free(take_unread(intake));
	intake->rescued_ms = monotonic_ms();
	for (unsigned i = 0; i < STREAM_COUNT; i++)
		format_into(intake->cursors[i], ENTRY_ID_BYTES, "0");
}

struct intake *intake_new(struct node *node)
{
	struct intake *intake = allocate_zeroed(sizeof *intake);
	intake->node = node;
	intake->unread_end = &intake->unread;
	intake->streams[SHARED] = node->keyspace.requests.name;
	intake->streams[INBOX] = node->keyspace.inbox.name;
	intake->streams[LETTERS] = node->keyspace.letters.name;
	intake_rewind(intake);
	return intake;
}
