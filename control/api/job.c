#include "control/api/job.h"

#include <sodium.h>
#include <stdarg.h>

#include "control/api/consumer.h"

enum { FINGERPRINT_CHARS = 2 * DIGEST_BYTES };

struct api_job *job_new(const struct api *api, const struct stream_entry *entry)
{
	struct api_job *job = allocate_zeroed(sizeof *job);
	job->api = api;
	job->stream = entry->stream;
	job->full_nodes = must(strdup(entry->full_nodes));
	format_into(job->id, sizeof job->id, "%s", entry->id);
	format_into(job->origin, sizeof job->origin, "%s", entry->origin);
	job->json_size = entry->json_size;
	if (entry->json) {
		size_t kept = job->json_size > REQUEST_BYTES_MAX ? 0 : job->json_size;
		job->json = memcpy(allocate_zeroed(kept + 1), entry->json, kept);
	}
	return job;
}

void job_read_request(struct api_job *job)
{
	const struct api_request *request = &job->request;
	job->valid = request_read(&job->request, job->json, job->json_size,
				  session_keys(job->api->redis), &job->problem);
	job->room = request->room;
	if (!job->valid || request->op != OP_JOIN)
		return;
	job->room = job->join.room;
	if (request->room)
		format_into(job->join.new_room, sizeof job->join.new_room, "%s", request->room);
	else
		format_into(job->join.new_room, sizeof job->join.new_room, "%08x%08x",
			    randombytes_random(), randombytes_random());
}

void job_free(struct api_job *job)
{
	request_free(&job->request);
	free(job->json);
	free(job->full_nodes);
	free(job);
}

/* Only what changes something needs to be kept from acting twice. */
static bool is_remembered(const struct api_request *request)
{
	return request->request_id && request->op != OP_GET && request->op != OP_LIST &&
	       request->op != OP_NODES && request->op != OP_FIND;
}

struct key job_done_key(const struct api_job *job)
{
	const struct api_request *request = &job->request;
	return keyspace_done(session_keys(job->api->redis),
			     is_remembered(request) ? request->request_id : "");
}

static void deliver(struct api_job *job, const char *reply, const char *remembered)
{
	struct key list = keyspace_reply(session_keys(job->api->redis), job->origin),
		   done = job_done_key(job);
	const char *reply_to = job->request.reply_to ? job->request.reply_to : list.name;

	uint64_t serial = session_run(job->api->redis, SCRIPT_finish,
				      WORDS(job->stream, list.name, reply_to, done.name),
				      WORDS(job->id, job->origin, reply, remembered), NULL, NULL);
	if (*remembered)
		write_queue_keep_reply(job->api->writes, done.name, remembered, serial);
	consumer_retire(job);
}

static void answer(struct api_job *job, bool ok, json_t *fields)
{
	json_t *reply = json_pack("{sb}", "ok", ok);
	json_object_update_new(reply, fields);
	if (job->request.request_id)
		put_text(reply, "request_id", job->request.request_id);

	char *text = json_into_text(reply), *remembered = NULL;
	if (ok && is_remembered(&job->request)) {
		char fingerprint[FINGERPRINT_CHARS + 1];
		request_fingerprint(&job->request, fingerprint);
		remembered = allocate_text("%s%s", fingerprint, text);
	}
	deliver(job, text, remembered ? remembered : "");
	free(text);
	free(remembered);
}

void job_succeed(struct api_job *job, json_t *fields)
{
	answer(job, true, fields);
}

void job_refuse(struct api_job *job, const char *code, const char *format, ...)
{
	struct error message;
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(message.text, sizeof message.text, format, arguments);
	va_end(arguments);

	json_t *fields = json_object();
	put_text(fields, "error", code);
	put_text(fields, "message", message.text);
	answer(job, false, fields);
}

void job_refuse_missing_room(struct api_job *job)
{
	job_refuse(job, "not_found", "room: no open room is named \"%s\"; it may have ended",
		   job->room);
}

void job_repeat_reply(struct api_job *job, const char *remembered)
{
	char fingerprint[FINGERPRINT_CHARS + 1];
	request_fingerprint(&job->request, fingerprint);
	if (strncmp(remembered, fingerprint, FINGERPRINT_CHARS) == 0)
		deliver(job, remembered + FINGERPRINT_CHARS, "");
	else
		job_refuse(job, "conflict",
			   "request_id: \"%s\" was used for another request; give each its own",
			   job->request.request_id);
}
