#include "gateway/quic/http3.h"

#include <arpa/inet.h>
#include <nghttp3/nghttp3.h>
#include <stdio.h>

#include "protocol/numbers.h"

enum { FRAME_DATA = 0, FRAME_HEADERS = 1, CAPSULE_CLOSE_SESSION = 0x2843, TWO_BYTES = 0x4000 };

/* clang-format off */
/* Browsers follow different drafts of WebTransport, so it is announced under each one's number. */
static const uint8_t CONTROL_STREAM[] = {
	0x00,                                            /* a control stream */
	0x04, 23,                                        /* SETTINGS */
	0x08, 1,                                         /* ENABLE_CONNECT_PROTOCOL */
	0x33, 1,                                         /* H3_DATAGRAM */
	0xab, 0x60, 0x37, 0x42, 1,                       /* ENABLE_WEBTRANSPORT, of draft 2 */
	0xc0, 0, 0, 0, 0xc6, 0x71, 0x70, 0x6a, 1,        /* MAX_SESSIONS, of draft 7 */
	0x94, 0xe9, 0xcd, 0x29, 1,                       /* MAX_SESSIONS, of draft 13 */
};
/* clang-format on */

const struct bytes HTTP3_SETTINGS = {CONTROL_STREAM, sizeof CONTROL_STREAM};

struct fields {
	bool is_connect, is_webtransport;
	char *origin;
};

static uint64_t read_varint(struct reader *reader)
{
	uint8_t first = read_u8(reader);
	uint64_t value = first & 0x3f;
	for (unsigned more = (1U << (first >> 6)) - 1; more; more--)
		value = value << 8 | read_u8(reader);
	return value;
}

static bool equals(nghttp3_vec found, const char *text)
{
	return found.len == strlen(text) && memcmp(found.base, text, found.len) == 0;
}

static void note_field(struct fields *fields, const nghttp3_qpack_nv *field)
{
	nghttp3_vec name = nghttp3_rcbuf_get_buf(field->name),
		    value = nghttp3_rcbuf_get_buf(field->value);
	fields->is_connect |= equals(name, ":method") && equals(value, "CONNECT");
	fields->is_webtransport |= equals(name, ":protocol") && (equals(value, "webtransport") ||
								 equals(value, "webtransport-h3"));
	if (equals(name, "origin") && value.len < CONFIG_TEXT_BYTES)
		snprintf(fields->origin, CONFIG_TEXT_BYTES, "%.*s", (int)value.len, value.base);
	else if (equals(name, "origin"))
		snprintf(fields->origin, CONFIG_TEXT_BYTES, "(too long)");
	nghttp3_rcbuf_decref(field->name);
	nghttp3_rcbuf_decref(field->value);
}

static bool decode(nghttp3_qpack_decoder *decoder, nghttp3_qpack_stream_context *stream,
		   struct bytes block, struct fields *fields)
{
	for (struct reader reader = reader_of(block.data, block.size);;) {
		nghttp3_qpack_nv field;
		uint8_t flags;
		nghttp3_ssize used = nghttp3_qpack_decoder_read_request(
			decoder, stream, &field, &flags, reader.at, reader_left(&reader), true);
		if (used < 0)
			return false;
		read_bytes(&reader, (size_t)used);
		if (!(flags & NGHTTP3_QPACK_DECODE_FLAG_EMIT))
			return flags & NGHTTP3_QPACK_DECODE_FLAG_FINAL;
		note_field(fields, &field);
	}
}

/* The settings allow no dynamic table, so a block of fields stands by itself. */
static bool asks_for_webtransport(struct bytes block, struct fields *fields)
{
	nghttp3_qpack_decoder *decoder = NULL;
	nghttp3_qpack_stream_context *stream = NULL;
	bool is_read = !nghttp3_qpack_decoder_new(&decoder, 0, 0, nghttp3_mem_default()) &&
		       !nghttp3_qpack_stream_context_new(&stream, 0, nghttp3_mem_default()) &&
		       decode(decoder, stream, block, fields);
	nghttp3_qpack_stream_context_del(stream);
	nghttp3_qpack_decoder_del(decoder);
	return is_read && fields->is_connect && fields->is_webtransport;
}

enum http3_request http3_read_request(struct bytes stream, char origin[CONFIG_TEXT_BYTES])
{
	*origin = '\0';
	for (struct reader reader = reader_of(stream.data, stream.size);;) {
		uint64_t type = read_varint(&reader);
		struct bytes payload =
			read_bytes(&reader, min(read_varint(&reader), HTTP3_REQUEST_BYTES_MAX));
		if (reader.failed)
			return stream.size < HTTP3_REQUEST_BYTES_MAX ? REQUEST_INCOMPLETE
								     : REQUEST_OTHER;
		if (type == FRAME_DATA)
			return REQUEST_OTHER;
		if (type == FRAME_HEADERS)
			return asks_for_webtransport(payload, &(struct fields){.origin = origin})
				       ? REQUEST_WEBTRANSPORT
				       : REQUEST_OTHER;
	}
}

static void write_varint16(struct writer *writer, size_t value)
{
	write_u16(writer, htons((uint16_t)(TWO_BYTES | value)));
}

void http3_write_response(struct writer *stream, bool is_accepted)
{
	/* In QPACK: `:status` from the static table, and the field by which draft 2 is agreed. */
	static const char OK[] = "\0\0\xd9\x27\x15sec-webtransport-http3-draft\7draft02";
	static const char BAD_REQUEST[] = "\0\0\xff\x04";
	size_t size = (is_accepted ? sizeof OK : sizeof BAD_REQUEST) - 1;
	write_u8(stream, FRAME_HEADERS);
	write_varint16(stream, size);
	write_bytes(stream, is_accepted ? OK : BAD_REQUEST, size);
}

void http3_write_close(struct writer *stream, const struct close_notice *notice)
{
	size_t size = sizeof(uint32_t) + strlen(notice->text);
	write_u8(stream, FRAME_DATA);
	write_varint16(stream, 2 * sizeof(uint16_t) + size);
	write_varint16(stream, CAPSULE_CLOSE_SESSION);
	write_varint16(stream, size);
	write_u32(stream, htonl(notice->code));
	write_bytes(stream, notice->text, strlen(notice->text));
}
