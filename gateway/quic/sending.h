/* What leaves a QUIC connection, and when. Not for ngtcp2's callbacks. */
#pragma once

#include "gateway/quic/webtransport.h"

/* Gives 0, or the error of ngtcp2's that must end the connection. */
int sending_flush(struct webtransport *self);

/* False if congestion control has no room for it now. It is never kept for later. */
bool sending_send_message(struct webtransport *self, struct bytes message);

/* CONNECTION_CLOSE, for `failure` or with none. */
void sending_say_goodbye(struct webtransport *self, int failure);

/* For ngtcp2's next deadline, but not within `wait_ms` of the first packet that is unanswered. */
void sending_set_deadline(struct webtransport *self, uint64_t wait_ms);
