/* A ROOM message, checked: what the dataplane says of one room. */
#pragma once

#include "protocol/ipc.h"

struct reported_seat {
	struct seat_report seat;
	struct bytes result;
};

struct room_report {
	struct ipc_room room;
	unsigned core;
	struct reported_seat *seats;  /* room.seat_count of them */
	struct result_holder *former; /* room.former_count of them */
	struct bytes metadata;
};

/* Results and metadata point into the message. There is nothing to free after a failure. */
bool report_read(struct room_report *report, unsigned core, struct reader body);
void report_free(struct room_report *report);

/* The seat that `player` holds, or else the one that they left, or NULL. */
const struct seat_report *report_find(const struct room_report *report, const char *player);

/* Like report_find(), but never a seat that was left. */
const struct seat_report *report_find_holder(const struct room_report *report, const char *player);

static inline bool report_is_open(const struct room_report *report)
{
	return report->room.state < ROOM_CLOSING;
}

/* Ends each text of one that the dataplane has sent. */
void identity_terminate(struct room_identity *identity);
