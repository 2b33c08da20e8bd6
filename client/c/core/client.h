/* The calls between the files of core/, which runs a connection and calls each feature in turn. */
#pragma once

#include "client/c/base/client_state.h"
#include "client/c/messages/channels.h"
#include "client/c/messages/direct.h"
#include "client/c/state/replica.h"

/* client.c */
void client_close(tickrelay_client *client, enum reason reason);

/* Tells the game, once, that its frames have stopped for want of a relay. */
void client_note_stall(tickrelay_client *client);

/* When the relay's silence is more than a few lost datagrams explain. */
uint64_t client_stall_time(const tickrelay_client *client);

/* Drops the frames that the game has not taken, so that the next join starts afresh. */
void client_forget_position(tickrelay_client *client);

/* connection.c. False if the client must ask again. */
bool connection_begin(tickrelay_client *client, const struct attempt *attempt,
		      const struct welcome *welcome);

/* joining.c. A connected client joins too: it asks the standby while its relay is silent. */
void joining_begin(tickrelay_client *client);

/* Goes after a room that has moved, to the standby if `node` has no address. */
void joining_follow(tickrelay_client *client, uint32_t epoch, const struct node_addresses *node);
void joining_set_standby(tickrelay_client *client, const struct node_addresses *standby);
uint64_t joining_deadline(const tickrelay_client *client);
size_t joining_transmit(tickrelay_client *client, uint8_t *datagram, struct address *to);
void joining_receive(tickrelay_client *client, struct bytes datagram);

/* uplink.c */
size_t uplink_transmit(tickrelay_client *client, uint8_t *datagram);
uint64_t uplink_deadline(const tickrelay_client *client);

/* outbound.c. Whether the relay has use for a report on that frame, and for its hash. */
bool outbound_reports_on(const tickrelay_client *client, uint32_t frame);
bool outbound_wants_hash(const tickrelay_client *client, uint32_t frame);

/* events.c. For a session: the next FORKED, SNAPSHOT, or FRAME before `end_frame`. */
bool events_next_of_log(tickrelay_client *client, uint32_t end_frame, tickrelay_event *event);

/* assembly.c */
void assembly_take(tickrelay_client *client, struct record_batch *batch, struct bytes data,
		   bool replayed);
void assembly_take_key(tickrelay_client *client, const struct record_key *key);

/* Goes on with the reorder buffer, after the game has made space. */
void assembly_resume(tickrelay_client *client);

/* progress.c. After anything that moves the relay's frame or the game's. */
void progress_update(tickrelay_client *client);
bool progress_is_live(const tickrelay_client *client);
float progress_fraction(const tickrelay_client *client);

/* Whether the relay must be told not to expect inputs, votes or a result from the game yet. */
bool progress_game_is_behind(const tickrelay_client *client);

/* download.c */
bool download_begin(struct download *download, uint32_t frame, uint32_t size);
void download_take_piece(tickrelay_client *client, const struct piece *piece);
void download_drop(struct download *download);
