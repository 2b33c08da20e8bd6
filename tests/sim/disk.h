/* A model of control's files: it stores each run's records, and reads them back for the engine. */
#pragma once

#include "tests/sim/world.h"

struct disk *disk_new(struct world *world);
void disk_free(struct disk *disk);

/* For RECORDS, BACKFILL and READ_HISTORY. The answers come a moment later, from disk_step(). */
void disk_take_message(struct node *node, enum ipc_type type, struct reader body);

uint64_t disk_deadline(const struct disk *disk);
void disk_step(struct disk *disk);

/* How many requests for history it has served. */
unsigned disk_reads(const struct disk *disk);

/* Whether the room's owner has its log from the first record on. */
bool disk_is_whole(const struct match *match);

/* Plays the owner's whole file into the match's ledger. */
void disk_play(struct match *match);
