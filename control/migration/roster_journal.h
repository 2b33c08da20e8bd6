/*
 * What matchmakers have changed in a room: tickets, kicks and the close. After a crash the room
 * resumes from its players' checkpoint, which may be older, so Redis keeps these to be done again.
 */
#pragma once

#include "control/base/json.h"
#include "control/fleet/session.h"
#include "control/rooms/mirror.h"

/* Call it before the change is acknowledged. */
void roster_journal_add(struct redis_session *redis, const struct ipc_answer *answer,
			const struct seat_report *seat, struct bytes metadata);

/* Makes the changes that the room lacks, and then the close. `changes` is Redis's text, or empty.
 */
void roster_journal_replay(const struct mirror *mirror, const struct local_room *room, bool close,
			   const char *changes);
