#include "dataplane/capture_server.h"

#include <assert.h>
#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/log.h"
#include "dataplane/worker/capture.h"

enum {
	RING_BYTES = 2 * 1024 * 1024,
	REQUEST_TIMEOUT_US = 5 * US_PER_S,
	/* For a client that has not read all when the time is up. */
	READER_TIMEOUT_US = 10 * US_PER_S,
};

static bool say(int client, enum capture_kind kind, uint64_t skipped)
{
	struct capture_item item = {.kind = kind, .skipped = skipped};
	return send(client, &item, sizeof item, MSG_NOSIGNAL) > 0;
}

static void disconnect(struct capture_server *self)
{
	if (self->client >= 0)
		close(self->client);
	self->client = -1;
}

static void refuse(struct capture_server *self, enum capture_kind kind)
{
	say(self->client, kind, 0);
	disconnect(self);
}

static bool start(struct capture_server *self, const char *room)
{
	assert(!self->capture);
	struct error error;
	struct capture *capture = aligned_alloc(CACHE_LINE_BYTES, sizeof *capture);
	if (capture)
		memset(capture, 0, sizeof *capture);
	if (!capture || !byte_ring_open(&capture->items, RING_BYTES, &error)) {
		free(capture);
		return false;
	}
	memcpy(capture->room, room, NAME_BYTES_MAX);
	netif_init(&capture->netif, self->workers->config, (const uint8_t[MAC_BYTES]){0}, NULL);
	randombytes_buf(&capture->hash_key, sizeof capture->hash_key);

	self->capture = capture;
	for (unsigned i = 0; i < self->workers->count; i++)
		atomic_store(&self->workers->list[i].capture, capture);
	workers_wake(self->workers);
	return true;
}

static void await_request(struct capture_server *self, uint64_t now_us)
{
	struct capture_request request;
	ssize_t size = recv(self->client, &request, sizeof request, 0);
	if (size < 0 && errno == EAGAIN && now_us < self->due_us)
		return;
	if (size != sizeof request || request.version != CAPTURE_VERSION ||
	    request.seconds > CAPTURE_SECONDS_MAX) {
		refuse(self, CAPTURE_BAD_REQUEST);
		return;
	}
	self->due_us = now_us + (uint64_t)request.seconds * US_PER_S;
	if (!start(self, request.room))
		refuse(self, CAPTURE_NO_MEMORY);
}

static bool workers_have_finished(const struct workers *workers)
{
	for (unsigned i = 0; i < workers->count; i++)
		if (atomic_load(&workers->list[i].capture))
			return false;
	return true;
}

static enum capture_kind final_item(const struct capture *capture)
{
	if (!atomic_load(&capture->engine))
		return CAPTURE_NO_ROOM;
	return atomic_load(&capture->must_stop) ? CAPTURE_TIME_UP : CAPTURE_ROOM_ENDED;
}

/* False once the client has all, is gone, or has been waited for long enough. */
static bool serve_client(struct capture_server *self, bool finished, uint64_t now_us)
{
	struct capture *capture = self->capture;
	uint8_t unwanted;
	if (recv(self->client, &unwanted, sizeof unwanted, 0) >= 0 || errno != EAGAIN)
		return false;
	struct bytes items = byte_ring_peek(&capture->items);
	if (!items.size && finished && say(self->client, final_item(capture), capture->skipped))
		return false;
	ssize_t sent = items.size ? send(self->client, items.data, items.size, MSG_NOSIGNAL) : 0;
	if (sent > 0)
		byte_ring_consume(&capture->items, (size_t)sent);
	return now_us < self->due_us + READER_TIMEOUT_US;
}

static void free_capture(struct capture_server *self)
{
	struct capture *capture = self->capture;
	if (atomic_load(&capture->engine))
		log_info("the capture of room %s has ended", capture->room);
	byte_ring_close(&capture->items);
	free(capture);
	self->capture = NULL;
}

static void run_capture(struct capture_server *self, uint64_t now_us)
{
	bool finished = workers_have_finished(self->workers);
	if (self->client >= 0 && !serve_client(self, finished, now_us))
		disconnect(self);
	if (finished && self->client < 0) {
		free_capture(self);
	} else if (!finished && (self->client < 0 || now_us >= self->due_us)) {
		atomic_store(&self->capture->must_stop, true);
		workers_wake(self->workers);
	}
}

static void accept_client(struct capture_server *self, uint64_t now_us)
{
	int client = accept4(self->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (client < 0)
		return;
	if (self->client >= 0) {
		say(client, CAPTURE_BUSY, 0);
		close(client);
		return;
	}
	self->client = client;
	self->due_us = now_us + REQUEST_TIMEOUT_US;
}

void capture_server_pump(struct capture_server *server, bool client_waits, uint64_t now_us)
{
	if (server->capture)
		run_capture(server, now_us);
	else if (server->client >= 0)
		await_request(server, now_us);
	/* While a capture only waits for the workers to release it, a newcomer waits too. */
	if (client_waits && (server->client >= 0 || !server->capture))
		accept_client(server, now_us);
}

void capture_server_close(struct capture_server *server)
{
	assert(!server->workers->running);
	disconnect(server);
	if (server->capture)
		free_capture(server);
}
