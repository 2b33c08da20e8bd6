#include "protocol/entry.h"

static const struct {
	const char *name;
	unsigned fields;
} KINDS[ENTRY_KIND_END] = {
	[ENTRY_INPUT] = {"input", ENTRY_HAS_SEAT | ENTRY_HAS_SEQUENCE | ENTRY_HAS_DATA},
	[ENTRY_START] = {"start", ENTRY_HAS_SEED | ENTRY_HAS_DATA},
	[ENTRY_SEAT] = {"seat", ENTRY_HAS_SEAT | ENTRY_HAS_ROLE | ENTRY_HAS_NAME | ENTRY_HAS_DATA |
					ENTRY_HAS_GENERATION},
	[ENTRY_JOINED] = {"joined", ENTRY_HAS_SEAT},
	[ENTRY_AWAY] = {"away", ENTRY_HAS_SEAT},
	[ENTRY_LEFT] = {"left", ENTRY_HAS_SEAT | ENTRY_HAS_REASON},
	[ENTRY_INPUT_DROPPED] = {"input_dropped", ENTRY_HAS_SEAT | ENTRY_HAS_SEQUENCE},
	[ENTRY_PAUSED] = {"paused", 0},
	[ENTRY_RESUMED] = {"resumed", 0},
	[ENTRY_END] = {"end", ENTRY_HAS_REASON},
	[ENTRY_SNAPSHOT_WANTED] = {"snapshot_wanted", 0},
	[ENTRY_SNAPSHOT_DONOR] = {"snapshot_donor", ENTRY_HAS_SEAT | ENTRY_HAS_FRAME},
	[ENTRY_SNAPSHOT_KEPT] = {"snapshot_kept", ENTRY_HAS_FRAME},
	[ENTRY_DESYNC] = {"desync", ENTRY_HAS_FRAME | ENTRY_HAS_TIE | ENTRY_HAS_DATA},
};

const char *entry_kind_name(enum entry_kind kind)
{
	return KINDS[kind].name;
}

unsigned entry_kind_fields(enum entry_kind kind)
{
	return KINDS[kind].fields;
}

static void read_fields(struct reader *body, struct entry *entry)
{
	unsigned fields = KINDS[entry->kind].fields;
	if (fields & ENTRY_HAS_SEAT)
		entry->seat = read_u16(body);
	if (fields & ENTRY_HAS_SEQUENCE)
		entry->sequence = read_u16(body);
	if (fields & ENTRY_HAS_ROLE)
		entry->role = read_u8(body);
	if (fields & ENTRY_HAS_REASON)
		entry->reason = read_u8(body);
	if (fields & ENTRY_HAS_FRAME)
		entry->frame = read_u32(body);
	if (fields & ENTRY_HAS_TIE)
		entry->tie = read_u8(body);
	if (fields & ENTRY_HAS_SEED)
		entry->seed = read_bytes(body, SEED_BYTES);
	if (fields & ENTRY_HAS_NAME)
		entry->name = read_sized(body);
	if (fields & ENTRY_HAS_DATA)
		entry->data = read_sized(body);
	if (fields & ENTRY_HAS_GENERATION)
		entry->generation = read_u32(body);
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
	if (fields & ENTRY_HAS_SEAT)
		write_u16(body, entry->seat);
	if (fields & ENTRY_HAS_SEQUENCE)
		write_u16(body, entry->sequence);
	if (fields & ENTRY_HAS_ROLE)
		write_u8(body, entry->role);
	if (fields & ENTRY_HAS_REASON)
		write_u8(body, entry->reason);
	if (fields & ENTRY_HAS_FRAME)
		write_u32(body, entry->frame);
	if (fields & ENTRY_HAS_TIE)
		write_u8(body, entry->tie);
	if (fields & ENTRY_HAS_SEED)
		write_bytes(body, entry->seed.data, SEED_BYTES);
	if (fields & ENTRY_HAS_NAME)
		write_sized(body, entry->name);
	if (fields & ENTRY_HAS_DATA)
		write_sized(body, entry->data);
	if (fields & ENTRY_HAS_GENERATION)
		write_u32(body, entry->generation);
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
