#include "protocol/entry.h"

/* In the order in which they stand in an entry's body. */
enum field {
	SEAT = 1 << 0,
	SEQUENCE = 1 << 1,
	ROLE = 1 << 2,
	REASON = 1 << 3,
	FRAME = 1 << 4,
	TIE = 1 << 5,
	SEED = 1 << 6,
	NAME = 1 << 7,
	DATA = 1 << 8,
};

static const struct {
	const char *name;
	unsigned fields;
} KINDS[ENTRY_KIND_END] = {
	[ENTRY_INPUT] = {"input", 0},
	[ENTRY_START] = {"start", SEED | DATA},
	[ENTRY_SEAT] = {"seat", SEAT | ROLE | NAME | DATA},
	[ENTRY_JOINED] = {"joined", SEAT},
	[ENTRY_AWAY] = {"away", SEAT},
	[ENTRY_LEFT] = {"left", SEAT | REASON},
	[ENTRY_INPUT_DROPPED] = {"input_dropped", SEAT | SEQUENCE},
	[ENTRY_PAUSED] = {"paused", 0},
	[ENTRY_RESUMED] = {"resumed", 0},
	[ENTRY_END] = {"end", REASON},
	[ENTRY_SNAPSHOT_WANTED] = {"snapshot_wanted", 0},
	[ENTRY_SNAPSHOT_DONOR] = {"snapshot_donor", SEAT | FRAME},
	[ENTRY_SNAPSHOT_KEPT] = {"snapshot_kept", FRAME},
	[ENTRY_DESYNC] = {"desync", FRAME | TIE | DATA},
};

const char *entry_kind_name(enum entry_kind kind)
{
	return KINDS[kind].name;
}

static void read_fields(struct reader *body, struct entry *entry)
{
	unsigned fields = KINDS[entry->kind].fields;
	if (fields & SEAT)
		entry->seat = read_u16(body);
	if (fields & SEQUENCE)
		entry->sequence = read_u16(body);
	if (fields & ROLE)
		entry->role = read_u8(body);
	if (fields & REASON)
		entry->reason = read_u8(body);
	if (fields & FRAME)
		entry->frame = read_u32(body);
	if (fields & TIE)
		entry->tie = read_u8(body);
	if (fields & SEED)
		entry->seed = read_bytes(body, SEED_BYTES);
	if (fields & NAME)
		entry->name = read_sized(body);
	if (fields & DATA)
		entry->data = read_sized(body);
}

bool entry_read(struct reader *reader, struct entry *entry)
{
	struct part part;
	do {
		if (!read_part(reader, &part))
			return false;
	} while (part.kind >= ENTRY_KIND_END);

	if (part.kind < ENTRY_START) {
		*entry = (struct entry){.kind = ENTRY_INPUT, .seat = part.kind};
		entry->sequence = read_u16(&part.body);
		entry->data = read_rest(&part.body);
	} else {
		*entry = (struct entry){.kind = part.kind};
		read_fields(&part.body, entry);
	}
	reader->failed |= part.body.failed;
	return !reader->failed;
}

static void write_fields(struct writer *body, const struct entry *entry)
{
	unsigned fields = KINDS[entry->kind].fields;
	if (fields & SEAT)
		write_u16(body, entry->seat);
	if (fields & SEQUENCE)
		write_u16(body, entry->sequence);
	if (fields & ROLE)
		write_u8(body, entry->role);
	if (fields & REASON)
		write_u8(body, entry->reason);
	if (fields & FRAME)
		write_u32(body, entry->frame);
	if (fields & TIE)
		write_u8(body, entry->tie);
	if (fields & SEED)
		write_bytes(body, entry->seed.data, SEED_BYTES);
	if (fields & NAME)
		write_sized(body, entry->name);
	if (fields & DATA)
		write_sized(body, entry->data);
}

void entry_write(struct writer *writer, const struct entry *entry)
{
	if (entry->kind == ENTRY_INPUT) {
		input_entry_write(writer, entry->seat, entry->sequence, entry->data);
		return;
	}
	uint8_t buffer[ENTRY_BYTES_MAX];
	struct writer body = writer_of(buffer, sizeof buffer);
	write_fields(&body, entry);
	write_part(writer, entry->kind, buffer, writer_size(&body));
	writer->failed |= body.failed;
}
