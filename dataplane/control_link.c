#include "dataplane/control_link.h"

#include <assert.h>
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/log.h"

enum { OWN_RING_BYTES = 256 * 1024 };

static const struct bytes NOTHING;

static struct byte_ring *report_ring(struct control_link *link, unsigned turn)
{
	return turn < link->worker_count ? &link->workers[turn].reports : &link->own_reports;
}

static void discard(struct byte_ring *ring)
{
	byte_ring_consume(ring, byte_ring_size(ring));
}

static void set_serving(struct control_link *link, bool serving)
{
	link->serving = serving;
	for (unsigned i = 0; i < link->worker_count; i++)
		atomic_store(&link->workers[i].control_listens, serving);
}

static void disconnect(struct control_link *link, const char *why)
{
	if (link->socket < 0)
		return;
	if (why)
		log_info("control %s; matches go on", why);
	close(link->socket);
	link->socket = -1;
	link->received_bytes = link->turn_bytes = 0;
	link->blocked = false;
	set_serving(link, false);
	discard(&link->own_reports);
}

/* A new control must not take the answer to an old one's command for an answer to its own. */
static void finish_with_last_control(struct control_link *link)
{
	bool finished = true;
	for (unsigned i = 0; i < link->worker_count; i++) {
		finished &= !byte_ring_size(&link->workers[i].commands);
		discard(&link->workers[i].reports);
	}
	if (finished && link->socket >= 0) {
		link->turn = link->worker_count;
		link->turn_bytes = byte_ring_size(&link->own_reports);
		set_serving(link, true);
	}
}

static bool would_block(void)
{
	return errno == EAGAIN || errno == EINTR;
}

static bool send_turn(struct control_link *link)
{
	struct byte_ring *ring = report_ring(link, link->turn);
	while (link->turn_bytes) {
		assert(link->turn_bytes <= byte_ring_size(ring));
		ssize_t sent = send(link->socket, byte_ring_peek(ring).data, link->turn_bytes,
				    MSG_NOSIGNAL);
		if (sent < 0) {
			if (!would_block())
				disconnect(link, "has gone");
			return false;
		}
		byte_ring_consume(ring, (size_t)sent);
		link->turn_bytes -= (size_t)sent;
	}
	return true;
}

static void send_reports(struct control_link *link)
{
	unsigned ring_count = link->worker_count + 1;
	for (unsigned turns = 0; send_turn(link) && turns < ring_count; turns++) {
		link->turn = (link->turn + 1) % ring_count;
		link->turn_bytes = byte_ring_size(report_ring(link, link->turn));
	}
}

static bool is_valid(const struct control_link *link, const struct ipc_header *header)
{
	return header->size >= sizeof *header && header->size <= IPC_BYTES_MAX &&
	       header->core < link->worker_count;
}

static void pass_on_commands(struct control_link *link)
{
	struct reader reader = reader_of(link->received, link->received_bytes);
	struct ipc_header header;
	link->blocked = false;
	while (!link->blocked && reader_left(&reader) >= sizeof header) {
		memcpy(&header, reader.at, sizeof header);
		if (!is_valid(link, &header)) {
			disconnect(link, "sent a malformed message and was cut off");
			return;
		}
		if (header.size > reader_left(&reader))
			break;
		struct bytes message = {reader.at, header.size};
		if (byte_ring_push(&link->workers[header.core].commands, message, NOTHING))
			read_bytes(&reader, header.size);
		else
			link->blocked = true;
	}
	link->received_bytes = reader_left(&reader);
	memmove(link->received, reader.at, link->received_bytes);
}

static void receive_commands(struct control_link *link)
{
	if (!link->blocked) {
		ssize_t size = recv(link->socket, link->received + link->received_bytes,
				    sizeof link->received - link->received_bytes, 0);
		if (size <= 0) {
			if (!size || !would_block())
				disconnect(link, "has gone");
			return;
		}
		link->received_bytes += (size_t)size;
	}
	pass_on_commands(link);
}

void control_link_pump(struct control_link *link)
{
	if (!link->serving)
		finish_with_last_control(link);
	if (link->serving)
		send_reports(link);
	if (link->serving)
		receive_commands(link);
	/* Also for old commands, which may have waited for the space that was just made. */
	for (unsigned i = 0; i < link->worker_count; i++)
		if (byte_ring_size(&link->workers[i].commands))
			wakeup_signal(&link->workers[i].queue->wakeup);
}

struct pollfd control_link_interest(const struct control_link *link)
{
	short events = (short)((link->blocked ? 0 : POLLIN) | (link->turn_bytes ? POLLOUT : 0));
	return (struct pollfd){.fd = link->serving && events ? link->socket : -1, .events = events};
}

void control_link_adopt(struct control_link *link, int socket, struct bytes hello)
{
	assert(socket >= 0);
	disconnect(link, "was replaced by a new one");
	link->socket = socket;
	byte_ring_push(&link->own_reports, hello, NOTHING);
	log_info("control connected");
}

void control_link_offer(struct control_link *link, struct bytes message)
{
	if (link->serving && !byte_ring_size(&link->own_reports))
		byte_ring_push(&link->own_reports, message, NOTHING);
}

bool control_link_open(struct control_link *link, struct worker *workers, unsigned worker_count,
		       struct error *error)
{
	link->workers = workers;
	link->worker_count = worker_count;
	link->socket = -1;
	return byte_ring_open(&link->own_reports, OWN_RING_BYTES, error);
}

void control_link_close(struct control_link *link)
{
	if (link->serving)
		send_reports(link);
	disconnect(link, NULL);
	byte_ring_close(&link->own_reports);
}
