/* What the files of messages/ share. */
#pragma once

#include "client/c/base/client_state.h"
#include "client/c/messages/channels.h"
#include "protocol/message_endpoint.h"

enum { SERIAL_BUCKETS = 1024 };

struct channels {
	struct message_store store;
	struct message_endpoint end;
	bool lost; /* the game has yet to be told */
	/* What the relay has said is delivered, so that a crash need not count as a loss. */
	uint32_t delivered[RELIABLE_CHANNELS];
	bool earlier_undelivered; /* something from an earlier edition may not be */
	uint64_t query_at_us;
	uint8_t turn;
	uint64_t rest_until_us, player_reports_us;
	struct message_queue latest_in;
	/* The highest serial of each sender and kind. Sharing one can only drop a late message. */
	uint32_t serials[SERIAL_BUCKETS];
	/* What the last event points to. */
	struct reassembly *reassembly_shown;
	struct shared_message *message_shown;
};

/* NULL if there is no memory. */
struct channels *channels_open(tickrelay_client *client);

/* For the game, in place of an unread one of the same sender and kind. */
void channels_keep_latest(tickrelay_client *client, const struct delivery_header *header,
			  struct bytes data);
