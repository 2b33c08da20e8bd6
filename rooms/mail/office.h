/*
 * What the files of rooms/mail/ share. A letter is taken in (intake.c), waits in its sender's box
 * until it may pass (sorting.c), and is then put in the boxes (delivery.c) of its audience.
 */
#pragma once

#include "protocol/mail_end.h"
#include "rooms/core.h"
#include "rooms/mail/heap.h"
#include "rooms/mail/mail.h"

enum {
	SERIAL_BUCKETS = 16,
	/* Of letters that are not whole yet, or may not pass yet. */
	ARRIVALS_BYTES_MAX = 2 * 1024 * 1024,
	/* How long a letter waits for a verdict, or for a host to be elected. */
	PATIENCE_US = 10 * US_PER_S,
};

enum parcel_state { PARCEL_NEW, PARCEL_HELD, PARCEL_APPROVED, PARCEL_REFUSED };

/* What a sender has used of one channel, as the times until which it has paid. */
struct allowance {
	uint64_t limit_us, modest_us;
};

/* Since when a reader has made others wait, on one channel. */
struct strain {
	uint64_t since_us, noted_us;
	uint32_t bytes_done;
};

struct box {
	uint64_t session;     /* 0 until one has had it */
	bool confirmed;       /* the client knows the edition */
	bool shut;            /* it takes no letters until its holder, who will be told, is back */
	bool owes_loss;       /* one of its letters was given up */
	bool assumes_no_loss; /* a crash ended its last edition, and it has been told of no loss */
	uint64_t ask_at_us, answer_at_us, sort_at_us, complaints_us;
	struct allowance allowances[CHANNELS];
	struct strain strains[RELIABLE_CHANNELS];
	/* The highest serial of each kind. Sharing one can only drop a late letter. */
	uint32_t serials[SERIAL_BUCKETS];
	/* Unreliable letters that wait for a verdict, numbered here. */
	struct mail_in held_latest;
	uint32_t held_latest_end;
	struct mail_end end;
};

/* What is known of the letters that the last crash lost, and that the next one would. */
struct recovery {
	uint64_t answer_by_us, check_at_us;
	unsigned unanswered; /* of `mail->senders` */
	bool lost;           /* the last crash may have lost some */
	bool all_delivered;  /* as last checked, with nothing queued or dropped since */
	bool has_orphans;    /* something may be undelivered of which no present sender knows */
};

struct mail {
	struct heap heap;
	struct mail_store letters, arrivals;
	size_t letters_limit;
	uint32_t era; /* the epoch in which a crash last lost the mail, or 0 */
	uint32_t held_serial;
	uint32_t turn; /* the seat at which the next review starts */
	uint64_t relieved_us;
	struct recovery recovery;
	/* Each has a place for every seat. */
	struct box **boxes;
	uint64_t *busy;
	uint64_t *senders;         /* who may have sent before the crash, and have not answered */
	uint32_t *sender_sessions; /* the low bits of the session that must answer */
	uint16_t *audience, *authorities;
	unsigned authority_count;
	uint64_t authorities_until_us;
	/* While a handover is read. */
	struct writer incoming;
};

/* boxes.c. Both give NULL if there is no memory. */
struct mail *mail_open(struct room *room);
struct box *box_open(struct room *room, const struct seat *seat);

/*
 * Ends the seat's connection, as an edition lasts for a whole one, and drops the letters for it.
 * Its own may be in the middle of being sorted, and go when it is back.
 */
void box_shut(struct room *room, struct seat *seat);

static inline struct box *box_of(const struct room *room, const struct seat *seat)
{
	return room->mail->boxes[seat->number];
}

static inline struct mail_in *box_stream(struct box *box, enum channel channel)
{
	return channel == CHANNEL_LATEST ? &box->held_latest : &box->end.in[channel];
}

/* mail.c. After anything that may have given the box work. */
void box_schedule(struct room *room, const struct seat *seat);
void box_owe_receipt(struct room *room, struct box *box, enum channel channel);

/* audience.c. Each fills `mail->audience` and returns its size. */
unsigned audience_list(struct room *room, const struct seat *sender,
		       const struct envelope *envelope);
unsigned audience_list_authorities(struct room *room, const struct seat *sender);

/* A letter for those in `mail->audience`. */
struct dispatch {
	struct postmark postmark;
	struct bytes data;
	enum channel channel;
	unsigned readers;
	bool at_once;
	bool modest; /* its sender has sent little of late, and so may use the last of the space */
};

/* delivery.c. To all readers or to none. `blocker` then is the seat in the way plus one, or 0. */
bool delivery_make(struct room *room, const struct dispatch *dispatch, uint16_t *blocker);
bool delivery_is_blocked(struct room *room, struct seat *reader, enum channel channel, bool modest);

/* recovery.c. Whether a seat that is connected knows of anything that may be undelivered. */
bool recovery_senders_know(const struct room *room);

/* For a room whose mail is lost. `senders_know` is as of its checkpoint. */
void recovery_begin(struct room *room, bool senders_know);

/* A seat that was given out after the crash has missed nothing. */
bool recovery_concerns(const struct room *room, const struct seat *seat);

/* From a seat's first MAIL after the crash: whether all that it had sent was delivered. */
void recovery_take_answer(struct room *room, struct seat *seat, bool all_delivered);

/* Answers a DELIVERY_QUERY, if the answer is yes. */
void recovery_answer_query(struct room *room, struct seat *seat);

/* A session has ended, and with it the knowledge of what it sent. */
void recovery_note_sender_gone(struct room *room);

/* Returns when it next needs a turn. */
uint64_t recovery_review(struct room *room);

/* For a handover. */
void recovery_save(const struct room *room, struct writer *part);
bool recovery_load(struct room *room, struct reader *part);

/* sorting.c */
void sorting_run(struct room *room, struct seat *seat);
void sorting_take_latest(struct room *room, struct seat *seat, struct bytes letter,
			 const struct envelope *envelope);
