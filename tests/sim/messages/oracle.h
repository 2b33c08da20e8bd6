/* A register of every message that is sent, against which each that arrives is checked. */
#pragma once

#include "tests/sim/world.h"

enum { PENS_MAX = 64, POSTS_MAX = 1 << 17, KINDS = 4, POST_BYTES_MIN = sizeof(uint32_t) };

/* A client object. A restarted app is another. */
struct pen {
	struct player *player;
	uint32_t ordered_from[PENS_MAX], latest_from[PENS_MAX][KINDS]; /* the newest post's id */
	unsigned received, shown, losses;
	uint64_t lost_us;
	bool abstains; /* from verdicts. Otherwise it refuses each third post */
};

struct post {
	tickrelay_message message;
	uint8_t sender;
	uint16_t seat;          /* if it is to one */
	uint64_t owed, reached; /* a bit for each pen */
	uint64_t shown_to;
	uint64_t sent_us, arrived_us;
	bool held;
};

struct mail_register {
	uint32_t post_count; /* ids start at 1 */
	struct pen pens[PENS_MAX];
	struct post posts[POSTS_MAX];
};

/* Of the one world that is running. */
extern struct mail_register mail_register;

void register_reset(void);

/* From now on the register checks what this player is given, and judges what it is shown. */
void register_watch(struct player *player);
struct pen *pen_of(struct player *player);

/* Fills in the data, of which only the size is given. Its post is the register's last. */
tickrelay_status register_send(struct player *player, tickrelay_message message);

static inline struct post *register_last(void)
{
	return &mail_register.posts[mail_register.post_count];
}

/* Whether each reliable post has reached all who are owed it, or one end was told of a loss. */
bool register_is_settled(void);
