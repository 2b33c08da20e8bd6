/*
 * Bounds-checked little-endian reading and writing. A cursor that runs out stays failed and yields
 * zeros, so a parser reads all its fields and checks once.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "protocol/compiler.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are copied in host order");

struct bytes {
	const uint8_t *data;
	size_t size;
};

#define BYTES_OF(object) ((struct bytes){(const uint8_t *)&(object), sizeof(object)})

struct reader {
	const uint8_t *at, *end;
	bool failed;
};

struct writer {
	uint8_t *start, *at, *end;
	bool failed;
};

static inline struct reader reader_of(const void *data, size_t size)
{
	const uint8_t *start = data;
	return (struct reader){start, size ? start + size : start, false};
}

static inline size_t reader_left(const struct reader *reader)
{
	return (size_t)(reader->end - reader->at);
}

static inline struct bytes read_bytes(struct reader *reader, size_t size)
{
	if (is_rare(size > reader_left(reader))) {
		reader->at = reader->end;
		reader->failed = true;
		return (struct bytes){reader->end, 0};
	}
	reader->at += size;
	return (struct bytes){reader->at - size, size};
}

static inline struct bytes read_rest(struct reader *reader)
{
	return read_bytes(reader, reader_left(reader));
}

static inline void read_into(struct reader *reader, void *out, size_t size)
{
	struct bytes field = read_bytes(reader, size);
	if (field.size)
		memcpy(out, field.data, size);
	else
		memset(out, 0, size);
}

static inline float read_f32(struct reader *reader)
{
	float value;
	read_into(reader, &value, sizeof value);
	return value;
}

static inline struct writer writer_of(void *buffer, size_t capacity)
{
	return (struct writer){buffer, buffer, (uint8_t *)buffer + capacity, false};
}

static inline size_t writer_size(const struct writer *writer)
{
	return (size_t)(writer->at - writer->start);
}

static inline size_t writer_left(const struct writer *writer)
{
	return (size_t)(writer->end - writer->at);
}

static inline struct bytes writer_bytes(const struct writer *writer)
{
	return (struct bytes){writer->start, writer_size(writer)};
}

static inline void write_bytes(struct writer *writer, const void *data, size_t size)
{
	if (is_rare(size > writer_left(writer))) {
		writer->end = writer->at;
		writer->failed = true;
	} else if (size) {
		memcpy(writer->at, data, size);
		writer->at += size;
	}
}

#define CURSOR_INTEGER(bits) \
	static inline uint##bits##_t read_u##bits(struct reader *reader) \
	{ \
		uint##bits##_t value; \
		read_into(reader, &value, sizeof value); \
		return value; \
	} \
	static inline void write_u##bits(struct writer *writer, uint##bits##_t value) \
	{ \
		write_bytes(writer, &value, sizeof value); \
	}
CURSOR_INTEGER(8)
CURSOR_INTEGER(16)
CURSOR_INTEGER(32)
CURSOR_INTEGER(64)
#undef CURSOR_INTEGER

/* A length is one byte below 128, else two: seven low bits with the top bit set, then the rest. */
static inline size_t length_bytes(size_t length)
{
	return length < 0x80 ? 1 : 2;
}

static inline size_t read_length(struct reader *reader)
{
	size_t low = read_u8(reader);
	return low < 0x80 ? low : (low & 0x7f) | (size_t)read_u8(reader) << 7;
}

static inline void write_length(struct writer *writer, size_t length)
{
	if (length < 0x80)
		write_u8(writer, (uint8_t)length);
	else
		write_u16(writer, (uint16_t)((length & 0x7f) | 0x80 | (length >> 7) << 8));
}

static inline struct bytes read_sized(struct reader *reader)
{
	return read_bytes(reader, read_length(reader));
}

static inline void write_sized(struct writer *writer, struct bytes field)
{
	write_length(writer, field.size);
	write_bytes(writer, field.data, field.size);
}

/* The one extensible unit of every format: a kind, a length and a body. Skip unknown kinds. */
struct part {
	uint8_t kind;
	struct reader body;
};

/* False at the end, and on a cut-off part, which also fails the reader. */
static inline bool read_part(struct reader *reader, struct part *part)
{
	if (!reader_left(reader))
		return false;
	part->kind = read_u8(reader);
	struct bytes body = read_sized(reader);
	part->body = reader_of(body.data, body.size);
	return !reader->failed;
}

static inline size_t part_bytes(size_t body_size)
{
	return 1 + length_bytes(body_size) + body_size;
}

static inline void write_part_head(struct writer *writer, uint8_t kind, size_t body_size)
{
	write_u8(writer, kind);
	write_length(writer, body_size);
}

static inline void write_part(struct writer *writer, uint8_t kind, const void *body, size_t size)
{
	write_part_head(writer, kind, size);
	write_bytes(writer, body, size);
}
