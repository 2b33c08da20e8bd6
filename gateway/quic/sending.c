#include "gateway/quic/sending.h"

/* A short header, the frame's head, the session's and the piece's bytes, and the tag. */
enum { DATAGRAM_OVERHEAD = 1 + NGTCP2_MAX_CIDLEN + 4 + 3 + 2 + 16 };
enum { SESSION = 0, PACKETS_PER_FLUSH_MAX = 16 };

/* The place that ngtcp2 writes a packet and its addresses to. */
struct outgoing_packet {
	struct udp_packet *packet;
	ngtcp2_path path;
};

static struct outgoing_packet outgoing_new(struct webtransport *self)
{
	struct udp_packet *packet = udp_port_next(&self->server->udp);
	return (struct outgoing_packet){
		packet, {.local.addr = &packet->local.any, .remote.addr = &packet->peer.any}};
}

static void outgoing_send(struct webtransport *self, const struct outgoing_packet *out,
			  ngtcp2_ssize size)
{
	if (size <= 0)
		return;
	out->packet->size = (size_t)size;
	self->server->udp.queued++;
	self->unanswered_packets = 0;
}

static struct outgoing_stream *pending_stream(struct webtransport *self)
{
	struct outgoing_stream *streams[] = {&self->control, &self->reply};
	for (size_t i = 0; i < 2; i++)
		if (streams[i]->id >= 0 &&
		    (streams[i]->sent < streams[i]->bytes.size || streams[i]->owes_end))
			return streams[i];
	return NULL;
}

static ngtcp2_ssize write_packet(struct webtransport *self, struct outgoing_stream *stream)
{
	struct outgoing_packet out = outgoing_new(self);
	ngtcp2_vec rest = {0};
	ngtcp2_ssize taken = -1;
	if (stream)
		rest = (ngtcp2_vec){(uint8_t *)stream->bytes.data + stream->sent,
				    stream->bytes.size - stream->sent};
	ngtcp2_ssize size = ngtcp2_conn_writev_stream(
		self->quic, &out.path, NULL, out.packet->data, UDP_BYTES_MAX, &taken,
		stream && stream->owes_end ? NGTCP2_WRITE_STREAM_FLAG_FIN : 0,
		stream ? stream->id : -1, &rest, rest.len > 0, uv_hrtime());
	if (stream && taken >= 0) {
		stream->sent += (size_t)taken;
		stream->owes_end &= stream->sent < stream->bytes.size;
	}
	outgoing_send(self, &out, size);
	return size;
}

/* A client that blocks or resets a stream with so few bytes is of no use, so that is an error too.
 */
int sending_flush(struct webtransport *self)
{
	if (self->control.id < 0 &&
	    ngtcp2_conn_open_uni_stream(self->quic, &self->control.id, NULL))
		self->control.id = -1;
	self->unanswered_packets = 0;
	ngtcp2_ssize size = 1;
	for (unsigned i = 0; i < PACKETS_PER_FLUSH_MAX && size > 0; i++)
		size = write_packet(self, pending_stream(self));
	return size < 0 ? (int)size : 0;
}

/* Begins a packet with a byte of the control stream, for whose loss ngtcp2 does send probes. */
static ngtcp2_ssize write_padding(struct webtransport *self, struct outgoing_packet *out,
				  bool *is_owed, ngtcp2_tstamp now)
{
	static const uint8_t PADDING = HTTP3_PADDING;
	ngtcp2_ssize taken = -1;
	ngtcp2_ssize size = ngtcp2_conn_write_stream(
		self->quic, &out->path, NULL, out->packet->data, UDP_BYTES_MAX, &taken,
		NGTCP2_WRITE_STREAM_FLAG_MORE, self->control.id, &PADDING, sizeof PADDING, now);
	*is_owed = taken <= 0;
	return size;
}

/* ngtcp2 may first fill a packet with what else it owes. */
static bool send_piece(struct webtransport *self, uint8_t head, const uint8_t *data, size_t size)
{
	uint8_t heads[] = {SESSION, head};
	ngtcp2_vec parts[] = {{heads, sizeof heads}, {(uint8_t *)data, size}};
	int is_accepted = false;
	bool owes_padding = self->control.sent == self->control.bytes.size &&
			    quic_needs_stream_data(self->quic, size + DATAGRAM_OVERHEAD);
	ngtcp2_ssize written = 1;
	for (unsigned i = 0; i < PACKETS_PER_FLUSH_MAX && written > 0 && !is_accepted; i++) {
		struct outgoing_packet out = outgoing_new(self);
		ngtcp2_tstamp now = uv_hrtime();
		written = owes_padding ? write_padding(self, &out, &owes_padding, now) : 0;
		/* Negative also while the padding's packet has room for more. */
		if (written <= 0)
			written = ngtcp2_conn_writev_datagram(self->quic, &out.path, NULL,
							      out.packet->data, UDP_BYTES_MAX,
							      &is_accepted, 0, 0, parts, 2, now);
		outgoing_send(self, &out, written);
	}
	return is_accepted;
}

bool sending_send_message(struct webtransport *self, struct bytes message)
{
	size_t packet_max = ngtcp2_conn_get_path_max_tx_udp_payload_size(self->quic);
	size_t frame_max =
		ngtcp2_conn_get_remote_transport_params(self->quic)->max_datagram_frame_size;
	if (message.size + DATAGRAM_OVERHEAD <= min(packet_max, frame_max))
		return send_piece(self, PIECE_WHOLE, message.data, message.size);
	size_t half = message.size / 2;
	/* ngtcp2 would refuse it too, but leave a packet with padding unfinished. */
	if (message.size - half + DATAGRAM_OVERHEAD > frame_max)
		return false;
	uint8_t number = self->half_number++ % PIECE_NUMBERS;
	return send_piece(self, PIECE_FIRST + number, message.data, half) &&
	       send_piece(self, PIECE_SECOND + number, message.data + half, message.size - half);
}

void sending_say_goodbye(struct webtransport *self, int failure)
{
	struct outgoing_packet out = outgoing_new(self);
	ngtcp2_ccerr cause;
	if (failure == NGTCP2_ERR_DRAINING || failure == NGTCP2_ERR_DROP_CONN ||
	    failure == NGTCP2_ERR_IDLE_CLOSE || failure == NGTCP2_ERR_RETRY)
		return;
	ngtcp2_ccerr_default(&cause);
	if (failure == NGTCP2_ERR_CRYPTO)
		ngtcp2_ccerr_set_tls_alert(&cause, ngtcp2_conn_get_tls_alert(self->quic), NULL, 0);
	else if (failure)
		ngtcp2_ccerr_set_liberr(&cause, failure, NULL, 0);
	else
		ngtcp2_ccerr_set_application_error(&cause, HTTP3_NO_ERROR, NULL, 0);
	outgoing_send(self, &out,
		      ngtcp2_conn_write_connection_close(self->quic, &out.path, NULL,
							 out.packet->data, UDP_BYTES_MAX, &cause,
							 uv_hrtime()));
}

void sending_set_deadline(struct webtransport *self, uint64_t wait_ms)
{
	uint64_t *deadline_ms = &self->server->deadlines.at_ms[self->deadline.index];
	uint64_t at_ms = max(ngtcp2_conn_get_expiry(self->quic) / NS_PER_MS + 1,
			     uv_now(&self->server->worker->loop) + wait_ms);
	*deadline_ms = self->unanswered_packets > 1 ? min(*deadline_ms, at_ms) : at_ms;
}
