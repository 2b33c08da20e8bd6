#include "rooms/record_keys.h"

#include "rooms/core.h"

void record_keys_change(struct room *room)
{
	if (!room->encrypted)
		return;
	engine_random(room->engine, &room->key_label, sizeof room->key_label);
	record_key_derive(room->record_key, room->identity.secret, room->key_label);
	for_each_seat (seat, room)
		if (seat->state == SEAT_CONNECTED)
			record_keys_tell(room, seat, room->log.end_record);
}

void record_keys_tell(struct room *room, struct seat *seat, uint32_t record)
{
	if (!room->encrypted || record < room->log.oldest_record ||
	    record > seat_horizon(room, seat)->record)
		return;
	uint32_t label = record == room->log.end_record ? room->key_label
							: log_record(&room->log, record).key_label;
	uint8_t key[KEY_BYTES];
	record_key_derive(key, room->identity.secret, label);

	struct writer parts = notice_begin(room);
	write_part_head(&parts, PART_KEY, sizeof label + sizeof key);
	write_u32(&parts, label);
	write_bytes(&parts, key, sizeof key);
	notice_send(room, seat, &parts);
}
