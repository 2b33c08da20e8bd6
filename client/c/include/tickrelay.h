/*
 * libtickrelay: a game's connection to a tickrelay room.
 *
 *	tickrelay_client *client;
 *	tickrelay_socket *socket;
 *	tickrelay_new(&client, ticket, NULL);
 *	tickrelay_socket_open(&socket, client);
 *	for (;;) {
 *		tickrelay_send_input(client, &input, sizeof input);
 *		tickrelay_socket_pump(socket);
 *		tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
 *		while (tickrelay_next_event(client, &event))
 *			if (event.type == TICKRELAY_EVENT_FRAME)
 *				simulate(&event.frame);
 *	}
 *
 * The client does no I/O and reads no clock; tickrelay_socket does both for it, or the game can use
 * its own transport. Nothing blocks or starts a thread. Use a client from one thread at a time.
 *
 * Structs that begin with `size` grow only at the end: start them with TICKRELAY_INIT. The other
 * structs never change. Enumerations grow at the end too, so ignore values that you don't know.
 */
#ifndef TICKRELAY_H
#define TICKRELAY_H

#include "tickrelay/base.h"
#include "tickrelay/client.h"
#include "tickrelay/clock.h"
#include "tickrelay/determinism.h"
#include "tickrelay/entities.h"
#include "tickrelay/events.h"
#include "tickrelay/frames.h"
#include "tickrelay/messages.h"
#include "tickrelay/replay.h"
#include "tickrelay/session.h"
#include "tickrelay/socket.h"
#include "tickrelay/transport.h"

#endif
