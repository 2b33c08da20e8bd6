#include "control/rooms/report.h"

#include <stdlib.h>

#include "control/base/memory.h"

void identity_terminate(struct room_identity *identity)
{
	identity->name[NAME_BYTES_MAX] = '\0';
	identity->labels[LABELS_TEXT_BYTES - 1] = '\0';
	identity->key[NAME_BYTES_MAX] = '\0';
}

bool report_read(struct room_report *report, unsigned core, struct reader body)
{
	*report = (struct room_report){.core = core};
	read_into(&body, &report->room, sizeof report->room);
	identity_terminate(&report->room.identity);
	report->seats = allocate_zeroed(report->room.seat_count * sizeof *report->seats);

	for (unsigned i = 0; i < report->room.seat_count; i++) {
		struct reported_seat *entry = &report->seats[i];
		read_into(&body, &entry->seat, sizeof entry->seat);
		entry->seat.name[NAME_BYTES_MAX] = '\0';
		entry->result = read_bytes(&body, entry->seat.result_size);
	}
	body.failed |= report->room.former_count > FORMER_HOLDERS_MAX;
	if (report->room.former_count && !body.failed)
		report->former =
			allocate_zeroed(report->room.former_count * sizeof *report->former);
	for (unsigned i = 0; i < report->room.former_count && !body.failed; i++) {
		struct result_holder *holder = &report->former[i];
		read_into(&body, holder, sizeof *holder);
		holder->name[NAME_BYTES_MAX] = '\0';
		body.failed |= holder->result_size > RESULT_BYTES_MAX;
	}
	report->metadata = read_rest(&body);
	body.failed |= report->metadata.size > METADATA_BYTES_MAX;
	if (body.failed)
		report_free(report);
	return !body.failed;
}

void report_free(struct room_report *report)
{
	free(report->seats);
	free(report->former);
	report->seats = NULL;
	report->former = NULL;
}

const struct seat_report *report_find(const struct room_report *report, const char *player)
{
	const struct seat_report *found = NULL;
	for (unsigned i = 0; i < report->room.seat_count; i++) {
		const struct seat_report *seat = &report->seats[i].seat;
		if (strcmp(seat->name, player) != 0)
			continue;
		if (seat->state != SEAT_LEFT)
			return seat;
		found = seat;
	}
	return found;
}

const struct seat_report *report_find_holder(const struct room_report *report, const char *player)
{
	const struct seat_report *seat = report_find(report, player);
	return seat && seat->state != SEAT_LEFT ? seat : NULL;
}
