#include "dataplane/capture_server.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/log.h"
#include "dataplane/worker/capture.h"

enum {
	RING_BYTES = 2 * 1024 * 1024,
	REQUEST_PATIENCE_US = 5 * US_PER_S,
	/* For a client that has not read all when the time is up. */
	READER_PATIENCE_US = 10 * US_PER_S,
};

struct capture_service capture_service_of(struct crew *crew, int listener)
{
	return (struct capture_service){.crew = crew, .listener = listener, .client = -1};
}

static bool say(int client, enum capture_kind kind, uint64_t skipped)
{
	struct capture_item item = {.kind = kind, .skipped = skipped};
	return send(client, &item, sizeof item, MSG_NOSIGNAL) > 0;
}

static void hang_up(struct capture_service *self)
{
	if (self->client >= 0)
		close(self->client);
	self->client = -1;
}

static void refuse(struct capture_service *self, enum capture_kind kind)
{
	say(self->client, kind, 0);
	hang_up(self);
}

static void wake_cores(struct crew *crew)
{
	for (unsigned i = 0; i < crew->count; i++)
		doorbell_ring(&crew->cores[i].queue->doorbell);
}

static bool start(struct capture_service *self, const char *room)
{
	struct error error;
	struct sniffer *sniffer = aligned_alloc(CACHE_LINE_BYTES, sizeof *sniffer);
	if (sniffer)
		memset(sniffer, 0, sizeof *sniffer);
	if (!sniffer || !byte_ring_open(&sniffer->items, RING_BYTES, &error)) {
		free(sniffer);
		return false;
	}
	memcpy(sniffer->room, room, NAME_BYTES_MAX);
	station_init(&sniffer->station, self->crew->config, (const uint8_t[MAC_BYTES]){0}, NULL);
	randombytes_buf(&sniffer->hash_key, sizeof sniffer->hash_key);

	self->sniffer = sniffer;
	for (unsigned i = 0; i < self->crew->count; i++)
		atomic_store(&self->crew->cores[i].sniffer, sniffer);
	wake_cores(self->crew);
	return true;
}

static void await_request(struct capture_service *self, uint64_t now_us)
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

static bool cores_have_let_go(const struct crew *crew)
{
	for (unsigned i = 0; i < crew->count; i++)
		if (atomic_load(&crew->cores[i].sniffer))
			return false;
	return true;
}

static enum capture_kind last_word(const struct sniffer *sniffer)
{
	if (!atomic_load(&sniffer->engine))
		return CAPTURE_NO_ROOM;
	return atomic_load(&sniffer->must_stop) ? CAPTURE_TIME_UP : CAPTURE_ROOM_ENDED;
}

/* False once the client has all, is gone, or has been waited for long enough. */
static bool serve_client(struct capture_service *self, bool finished, uint64_t now_us)
{
	struct sniffer *sniffer = self->sniffer;
	uint8_t unwanted;
	if (recv(self->client, &unwanted, sizeof unwanted, 0) >= 0 || errno != EAGAIN)
		return false;
	struct bytes items = byte_ring_peek(&sniffer->items);
	if (!items.size && finished && say(self->client, last_word(sniffer), sniffer->skipped))
		return false;
	ssize_t sent = items.size ? send(self->client, items.data, items.size, MSG_NOSIGNAL) : 0;
	if (sent > 0)
		byte_ring_consume(&sniffer->items, (size_t)sent);
	return now_us < self->due_us + READER_PATIENCE_US;
}

static void discard_sniffer(struct capture_service *self)
{
	struct sniffer *sniffer = self->sniffer;
	if (atomic_load(&sniffer->engine))
		log_info("the capture of room %s has ended", sniffer->room);
	byte_ring_close(&sniffer->items);
	free(sniffer);
	self->sniffer = NULL;
}

static void run_capture(struct capture_service *self, uint64_t now_us)
{
	bool finished = cores_have_let_go(self->crew);
	if (self->client >= 0 && !serve_client(self, finished, now_us))
		hang_up(self);
	if (finished && self->client < 0) {
		discard_sniffer(self);
	} else if (!finished && (self->client < 0 || now_us >= self->due_us)) {
		atomic_store(&self->sniffer->must_stop, true);
		wake_cores(self->crew);
	}
}

static void answer_knock(struct capture_service *self, uint64_t now_us)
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
	self->due_us = now_us + REQUEST_PATIENCE_US;
}

void capture_service_pump(struct capture_service *service, bool knocked, uint64_t now_us)
{
	if (service->sniffer)
		run_capture(service, now_us);
	else if (service->client >= 0)
		await_request(service, now_us);
	/* While a capture only waits for the cores to let go, a newcomer waits too. */
	if (knocked && (service->client >= 0 || !service->sniffer))
		answer_knock(service, now_us);
}

void capture_service_close(struct capture_service *service)
{
	hang_up(service);
	if (service->sniffer)
		discard_sniffer(service);
}
