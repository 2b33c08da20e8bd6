/*
 * Direct paths to the other players. They carry copies of latest messages and of inputs, which all
 * go through the relay too, so a path that fails loses nothing. Without paths these calls do
 * nothing.
 */
#pragma once

#include "client/c/include/tickrelay.h"
#include "protocol/address.h"
#include "protocol/message.h"

/* After each WELCOME. */
void direct_connect(tickrelay_client *client);
void direct_free(tickrelay_client *client);

void direct_write_request(tickrelay_client *client, struct writer *parts);
void direct_take_peers(tickrelay_client *client, struct reader *body);

/* Numbers a latest message, and sends it where that is faster. */
void direct_send_latest(tickrelay_client *client, const tickrelay_message *message,
			struct writer *number);

/* Whether the message with this number has not come before, nor a later one of its kind. */
bool direct_is_new(tickrelay_client *client, const struct delivery_header *header,
		   struct reader *number);

/* For an input that has just been queued. */
void direct_send_preview(tickrelay_client *client, uint32_t frame, struct bytes input);

uint64_t direct_deadline(const tickrelay_client *client);
size_t direct_transmit(tickrelay_client *client, uint8_t *datagram, struct address *to);
void direct_receive(tickrelay_client *client, struct bytes datagram);
