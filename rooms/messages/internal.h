/*
 * What the files of rooms/messages/ share. A message is taken in (receive.c), waits in its sender's
 * queues until it may pass (flow_control.c), and is then put in its audience's queues (delivery.c).
 */
#pragma once

#include "protocol/message_endpoint.h"
#include "rooms/messages/heap.h"
#include "rooms/messages/messages.h"
#include "rooms/room/engine_state.h"

enum {
	SERIAL_BUCKETS = 16,
	/* Of messages that are not whole yet, or may not pass yet. */
	ARRIVALS_BYTES_MAX = 2 * 1024 * 1024,
	/* How long a message waits for approval, or for a host to be elected. */
	FORWARD_TIMEOUT_US = 10 * US_PER_S,
};

enum forward_state { FORWARD_NEW, FORWARD_HELD, FORWARD_APPROVED, FORWARD_REFUSED };

/* What a sender has used of one channel, as the times until which it has paid. */
struct allowance {
	uint64_t limit_us, low_rate_us;
};

/* Since when a reader has made others wait, on one channel. */
struct backpressure {
	uint64_t since_us, noted_us;
	uint32_t bytes_done;
};

struct seat_queues {
	uint64_t session;     /* 0 until one has had it */
	bool confirmed;       /* the client knows the edition */
	bool closed;          /* it takes no messages until its holder, who will be told, is back */
	bool loss_pending;    /* one of its messages was given up */
	bool assumes_no_loss; /* a crash ended its last edition, and it has been told of no loss */
	uint64_t announce_at_us, answer_at_us, forward_at_us, player_reports_us;
	struct allowance allowances[CHANNELS];
	struct backpressure backpressure[RELIABLE_CHANNELS];
	/* The highest serial of each kind. Sharing one can only drop a late message. */
	uint32_t serials[SERIAL_BUCKETS];
	/* Unreliable messages that wait for approval, numbered here. */
	struct message_receiver held_latest;
	uint32_t held_latest_end;
	struct message_endpoint end;
};

/* What is known of the messages that the last crash lost, and that the next one would. */
struct recovery {
	uint64_t answer_by_us, check_at_us;
	unsigned unanswered; /* of `messages->senders` */
	bool lost;           /* the last crash may have lost some */
	bool all_delivered;  /* as last checked, with nothing queued or dropped since */
	bool has_orphans;    /* something may be undelivered of which no present sender knows */
};

struct messages {
	struct heap heap;
	struct message_store outgoing, arrivals;
	size_t outgoing_limit;
	uint32_t era; /* the epoch in which a crash last lost the messages, or 0 */
	uint32_t held_serial;
	uint32_t turn; /* the seat at which the next review starts */
	uint64_t freed_us;
	struct recovery recovery;
	/* Each has a place for every seat. */
	struct seat_queues **queues;
	uint64_t *busy;
	uint64_t *senders;         /* who may have sent before the crash, and have not answered */
	uint32_t *sender_sessions; /* the low bits of the session that must answer */
	uint16_t *audience, *authorities;
	unsigned authority_count;
	uint64_t authorities_until_us;
	/* While a handover is read. */
	struct writer incoming;
};

/* queues.c. Both give NULL if there is no memory. */
struct messages *messages_open(struct room *room);
struct seat_queues *queues_open(struct room *room, const struct seat *seat);

/*
 * Ends the seat's connection, as an edition lasts for a whole one, and drops the messages for it.
 * Its own may be in the middle of being forwarded, and go when it is back.
 */
void queues_close(struct room *room, struct seat *seat);

static inline struct seat_queues *queues_of(const struct room *room, const struct seat *seat)
{
	return room->messages->queues[seat->number];
}

static inline struct message_receiver *receiver_of(struct seat_queues *queues, enum channel channel)
{
	return channel == CHANNEL_LATEST ? &queues->held_latest : &queues->end.in[channel];
}

/* messages.c. After anything that may have given the queues work. */
void queues_schedule(struct room *room, const struct seat *seat);
void queues_owe_receipt(struct room *room, struct seat_queues *queues, enum channel channel);

/* audience.c. Each fills `messages->audience` and returns its size. */
unsigned audience_list(struct room *room, const struct seat *sender,
		       const struct send_header *send_header);
unsigned audience_list_authorities(struct room *room, const struct seat *sender);

/* A message for those in `messages->audience`. */
struct dispatch {
	struct delivery_header delivery_header;
	struct bytes number; /* for readers with direct paths, if the message has one */
	struct bytes data;
	enum channel channel;
	unsigned readers;
	bool at_once;
	bool low_rate; /* its sender has sent little of late, so may use the last space */
};

/* delivery.c. To all readers or to none. `blocker` then is the seat in the way plus one, or 0. */
bool delivery_make(struct room *room, const struct dispatch *dispatch, uint16_t *blocker);
bool delivery_is_blocked(struct room *room, struct seat *reader, enum channel channel,
			 bool low_rate);

/* recovery.c. Whether a seat that is connected knows of anything that may be undelivered. */
bool recovery_senders_know(const struct room *room);

/* For a room whose messages are lost. `senders_know` is as of its checkpoint. */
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
uint64_t recovery_poll(struct room *room);

/* For a handover. */
void recovery_save(const struct room *room, struct writer *part);
bool recovery_load(struct room *room, struct reader *part);

/* flow_control.c */
void flow_control_run(struct room *room, struct seat *seat);
void flow_control_take_latest(struct room *room, struct seat *seat, struct bytes message,
			      const struct send_header *send_header);
