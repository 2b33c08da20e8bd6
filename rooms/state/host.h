/* Electing the host, by link quality. */
#pragma once

#include "rooms/state/internal.h"

/* For a room that has just come here: its host keeps its place for as long as a rejoin takes. */
void host_restore(struct room *room, uint16_t seat, uint16_t term);

void host_note_departure(struct room *room, const struct seat *seat);
