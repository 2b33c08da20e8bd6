#include "client/c/base/roster_copy.h"

void roster_copy_take_presence(struct roster_copy *roster, struct reader *body)
{
	unsigned count = 0;
	for (; count < ACTORS_MAX && reader_left(body) > sizeof(uint32_t); count++) {
		uint8_t presence = (uint8_t)min(read_u8(body), SEAT_IS_GONE);
		uint32_t generation = read_u32(body);
		roster->changed |= presence != roster->presence[count] ||
				   generation != roster->generations[count];
		roster->presence[count] = presence;
		roster->generations[count] = generation;
	}
	roster->changed |= !roster->has_presence || count != roster->seat_count;
	roster->has_presence = true;
	roster->seat_count = count;
}

bool roster_copy_take_entries(struct roster_copy *roster, struct reader *body)
{
	bool was_lacking = false;
	for (struct entry entry; entry_read(body, &entry);) {
		bool is_seat = entry.kind == ENTRY_SEAT && entry.seat < ACTORS_MAX;
		if (!is_seat && entry.kind != ENTRY_START)
			continue;
		unsigned index = is_seat ? entry.seat + 1U : 0;
		struct writer writer = writer_of(roster->entries[index].bytes, ENTRY_BYTES_MAX);
		was_lacking |= !roster->entries[index].size ||
			       roster->entries[index].generation != entry.generation;
		entry_write(&writer, &entry);
		roster->entries[index].size = writer.failed ? 0 : (uint16_t)writer_size(&writer);
		roster->entries[index].generation = entry.generation;
	}
	return was_lacking;
}

static bool is_listed(const struct roster_copy *roster, unsigned index)
{
	return !index || roster->presence[index - 1] != SEAT_IS_GONE;
}

unsigned roster_copy_first_lacking(const struct roster_copy *roster)
{
	for (unsigned index = 0; index <= roster->seat_count; index++)
		if (is_listed(roster, index) && (!roster->entries[index].size ||
						 (index && roster->entries[index].generation !=
								   roster->generations[index - 1])))
			return index;
	return ROSTER_NONE;
}

bool roster_copy_show(struct roster_copy *roster, struct bytes *entries, struct bytes *presence)
{
	if (!roster->changed || roster_copy_first_lacking(roster) != ROSTER_NONE)
		return false;
	struct writer writer = writer_of(roster->entries_shown, sizeof roster->entries_shown);
	for (unsigned index = 0; index <= roster->seat_count; index++)
		if (is_listed(roster, index))
			write_bytes(&writer, roster->entries[index].bytes,
				    roster->entries[index].size);
	memcpy(roster->presence_shown, roster->presence, roster->seat_count);
	roster->changed = false;
	*entries = writer_bytes(&writer);
	*presence = (struct bytes){roster->presence_shown, roster->seat_count};
	return true;
}
