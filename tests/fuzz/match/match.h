/*
 * A match that a script plays: real clients and two real engines, on a simulated clock. Between
 * them sits a forger with every key, who alters the genuine datagrams and seals them again.
 */
#pragma once

#include "client/c/core/client.h"
#include "protocol/datagram.h"
#include "rooms/engine.h"
#include "rooms/lifecycle/create.h"
#include "rooms/room/engine_state.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/match/script.h"

/* Player 1 may be an authority. Nothing is forged in the bystander's name. */
enum { BYSTANDER = 2, SPECTATOR = 3, PLAYER_COUNT, NODE_COUNT = 2 };

/* In the schema's order. */
enum { POSITION, HEALTH, SECRET, LABEL, SWITCH, PROPERTY_COUNT };
enum { MAP_SIDE = 128, HEALTH_MAX = 100, HELD_KIND = 3 };

/* What can be forged: a datagram_type, or PART plus a part_kind. */
enum { PART = 100, SUBJECT_END = PART + PART_ROSTER + 1 };

struct attack_surface {
	bool downwards;
	size_t subject_count;
	const uint8_t *subjects;
};

struct packet {
	struct packet *next;
	unsigned node;
	struct address client;
	bool bogus; /* altered after it was sealed, so it must change nothing */
	size_t size;
	uint8_t data[]; /* of the exact size, so that ASan sees a read past the end */
};

struct player {
	struct match *match;
	uint16_t seat;
	struct address address;
	tickrelay_client *client;   /* NULL until it joins */
	tickrelay_session *session; /* or it reads the frames itself */
	uint64_t cut_until_us;
	bool compromised;         /* something was forged with its keys */
	bool came_late;           /* it joined or reloaded in mid-match, and has yet to catch up */
	bool came_after_overflow; /* of a queue of messages, which may have been its own */

	uint64_t state, fingerprint;
	uint32_t next_frame;
	bool knows_next_frame, edited, sent_message, closed;

	struct packet *samples[SUBJECT_END]; /* the latest genuine one of each, opened */
	const struct step *tampering;        /* waits for its subject */
	uint64_t garble_random;
	unsigned garbles_left;
};

struct node {
	struct match *match;
	struct engine *engine;
	struct core_counters counters;
	unsigned chunks_out, boots;
	bool takeover_requested, has_described;
	uint32_t takeover_epoch;
};

enum { FRAMES_COMPARED = 1024 };

struct match {
	const struct attack_surface *surface;
	unsigned options;
	uint64_t now_us;
	unsigned turns_left;
	struct fleet_keys keys;
	struct node nodes[NODE_COUNT], *owner;
	uint32_t epoch;
	struct player players[PLAYER_COUNT];
	struct packet *up, *down;
	size_t third_party_sent, third_party_got;
	bool disturbed; /* the script gave honest players a cause to stall or lose their seats */
	bool may_fork;
	uint64_t frame_digests[FRAMES_COMPARED];
};

/* An address that sends and never hears, so that it can prove nothing. */
static const struct address SPOOFED_ADDRESS = {{0x20, 0x01, 0x0d, 0xb8, [15] = PLAYER_COUNT}, 9};

static const uint8_t INSTANCE[INSTANCE_BYTES] = "a fuzzed match";

/* match.c */
void match_play(const struct attack_surface *surface, struct bytes script);
void match_wait(struct match *match, uint64_t duration_us);
struct packet *packet_new(unsigned node, struct address client, struct bytes data);

/* Takes the packet over. */
void match_carry(struct match *match, struct packet *packet, bool downwards);

/* node.c */
void node_boot(struct node *node);
void node_stop(struct node *node);
struct node_addresses node_addresses_of(const struct node *node);
struct room *node_room(const struct node *node);
void node_receive(struct node *node, struct packet **packets, unsigned count);
void node_advance(struct node *node);

/* control.c */
void control_create_room(struct match *match);
void disk_clear(void);
void disk_take_message(enum ipc_type type, struct reader body);
/* 0 if there is none. */
enum ipc_type disk_next_answer(struct bytes *body);
bool control_receive(void *node, struct bytes head, struct bytes tail);
void control_poll(struct node *node);
void control_command(struct node *node, enum ipc_type type, uint16_t seat);
void control_fail_over(struct match *match);
void control_drain(struct match *match, bool passes_history);

/* player.c */
void player_join(struct player *player, bool resumes);
void player_receive(struct player *player, const struct packet *packet);
void player_pump(struct player *player);

/* session.c */
void session_start(struct player *player);
void session_update(struct player *player);

/* game.c */
void game_take_event(struct player *player, const tickrelay_event *event);

/* forger.c. Each step's numbers are: player, subject, seal mode, edit, offset, values. */
void forger_forge(struct player *player, const struct step *step);

/* Takes a genuine packet over, and gives what travels in its place. */
struct packet *forger_intercept(struct player *player, struct packet *packet);

/* seals.c. Both work in a buffer of DATAGRAM_BYTES_MAX, and return the new size. */
size_t seal_remove(const struct player *player, uint8_t *datagram, size_t size);
size_t seal_apply(struct player *player, unsigned node, uint8_t *datagram, size_t size);
