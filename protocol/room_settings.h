/* A room's numeric settings: one table for the struct, the request fields, checks and help. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/limits.h"

/* Only message kinds below this can be held, since `held_kinds` has one bit for each. */
enum { HELD_KINDS = 32 };

enum setting_type {
	SETTING_NUMBER,
	SETTING_FLAG,
	SETTING_LATE,  /* enum late_policy, spelt "next" or "drop" */
	SETTING_MODE,  /* enum room_mode, spelt "lockstep" or "state" */
	SETTING_KINDS, /* a bit for each of the HELD_KINDS, spelt as a list of numbers */
};

enum late_policy { LATE_NEXT, LATE_DROP };
enum room_mode { MODE_LOCKSTEP, MODE_STATE };

/* name, type, min, max, default, help */
/* clang-format off */
#define ROOM_SETTINGS(X) \
	X(tick_hz, NUMBER, 1, 240, 15, "Frames a second") \
	X(spare_seats, NUMBER, 0, SEATS_MAX, 4, "Seats kept for later tickets, of any role") \
	X(max_players, NUMBER, 0, STATE_PLAYERS_MAX, 0, \
	  "The most seats that players may hold; 0: as many as there are") \
	X(min_players, NUMBER, 0, STATE_PLAYERS_MAX, 0, \
	  "Seats that players must hold before the match starts by itself") \
	X(auto_start, FLAG, 0, 1, 1, "Start without a start request") \
	X(drop_in, FLAG, 0, 1, 0, "Let join requests seat players after the start") \
	X(close_on_results, FLAG, 0, 1, 0, "End the match once all who play have reported a result") \
	X(start_timeout_ms, NUMBER, 0, 3600000, 30000, \
	  "How long the start waits for players who have not joined") \
	X(load_timeout_ms, NUMBER, 0, 3600000, 60000, \
	  "How long the start waits for players who have joined and are not ready") \
	X(ticket_ttl_s, NUMBER, 1, 86400, 300, "How long a ticket is good for its first join") \
	X(away_after_ms, NUMBER, 1000, 60000, 5000, "Silence after which a seat is away") \
	X(grace_ms, NUMBER, 0, 86400000, 120000, "How long an away seat may come back") \
	X(empty_timeout_ms, NUMBER, 0, 604800000, 0, \
	  "How long a room stays open with no player or authority, for drop-in games") \
	X(time_limit_s, NUMBER, 0, 8640000, 0, "Closes the room this long after its start; 0: never") \
	X(late, LATE, LATE_NEXT, LATE_DROP, LATE_NEXT, \
	  "Whether an input that missed its frame joins the next one or is dropped") \
	X(wait_ms, NUMBER, 0, 3600000, 0, \
	  "How long a frame is held for every player's input; 0: seal on the clock") \
	X(previews, FLAG, 0, 1, 0, "Pass each input to the other players at once, before its frame") \
	X(spectator_delay_ms, NUMBER, 0, 3600000, 0, "How far spectators are kept behind") \
	X(history_kb, NUMBER, 32, 1048576, 4096, "The most of its log that a room keeps in memory") \
	X(snapshot_kb, NUMBER, 0, SNAPSHOT_BYTES_MAX / 1024, 0, \
	  "The game's largest snapshot; 0: the relay asks for none") \
	X(snapshot_interval_ms, NUMBER, 100, 3600000, 30000, "Time between snapshots") \
	X(hash_interval, NUMBER, 0, 65535, 1, \
	  "State hashes are compared at every frame that is a multiple of this; 0: never") \
	X(input_bytes_per_s, NUMBER, 2048, 1048576, 32768, "What one seat may add to the log") \
	X(repeat_bytes_per_s, NUMBER, 0, 16777216, 131072, "What one seat may be sent as redundancy") \
	X(catch_up_kbps, NUMBER, 100, 1000000, 25000, "The fastest that one seat is sent history") \
	X(encrypt, FLAG, 0, 1, 1, "Hide payloads as well as authenticating them") \
	X(replay, FLAG, 0, 1, 1, "Write the match to a replay file") \
	X(mode, MODE, MODE_LOCKSTEP, MODE_STATE, MODE_LOCKSTEP, \
	  "Whether the room relays inputs or keeps entities") \
	X(held_kinds, KINDS, 0, UINT32_MAX, 0, "Message kinds that wait for an authority's approval") \
	X(mail_queue_kb, NUMBER, 128, 4096, 512, \
	  "Reliable messages that may wait for one seat, on each channel") \
	X(mail_bytes_per_s, NUMBER, 2048, 16777216, 262144, \
	  "Messages that one seat may send, on each channel") \
	X(direct, FLAG, 0, 1, 0, "Give players who ask each other's addresses, for direct paths") \
	X(entities, NUMBER, 1, ENTITIES_MAX, 256, "The most entities that a state room holds") \
	X(entities_per_seat, NUMBER, 1, ENTITIES_MAX, 64, "The most that a player may spawn and own") \
	X(view_bytes_per_s, NUMBER, 2048, 16777216, 65536, \
	  "Entity updates that one player may be sent") \
	X(speed_slack_ms, NUMBER, 100, 60000, 1000, \
	  "How much unused movement an entity may save up, for moves that arrive together") \
	X(host, FLAG, 0, 1, 0, "Elect a player as host") \
	X(host_timeout_ms, NUMBER, 200, 60000, 400, "Silence after which the host is replaced") \
	X(host_rotate_s, NUMBER, 0, 86400, 0, "How long one player stays host; 0: as long as it can")
/* clang-format on */

struct room_settings {
#define AS_FIELD(name, ...) uint32_t name;
	ROOM_SETTINGS(AS_FIELD)
#undef AS_FIELD
};

struct room_setting {
	const char *name, *help;
	enum setting_type type;
	uint32_t min, max, preset;
};

enum { ROOM_SETTING_COUNT = sizeof(struct room_settings) / sizeof(uint32_t) };

extern const struct room_setting ROOM_SETTING_TABLE[ROOM_SETTING_COUNT];

#define ROOM_SETTING_INDEX(name) (offsetof(struct room_settings, name) / sizeof(uint32_t))

/* For lockstep. */
struct room_settings room_settings_default(void);

/* For a state room with this many seats, spare ones included. */
struct room_settings room_settings_default_state(unsigned seats);

/* The part of `history_kb` that a room reserves. It borrows the rest while it needs it. */
static inline uint32_t room_reserved_log_kb(const struct room_settings *settings)
{
	enum { RESERVED_KB = 48 };
	return settings->history_kb < RESERVED_KB ? settings->history_kb : RESERVED_KB;
}

/* Whether its log goes to the disk. A state room's seats can always start from the roster. */
static inline bool room_log_is_stored(const struct room_settings *settings)
{
	return settings->replay || settings->mode == MODE_LOCKSTEP;
}

const char *room_mode_name(enum room_mode mode);

/* Whether the setting at this index in the table means anything in that mode. */
bool room_setting_applies(unsigned index, enum room_mode mode);

/* By index in the table. */
uint32_t room_settings_get(const struct room_settings *settings, unsigned index);
void room_settings_set(struct room_settings *settings, unsigned index, uint32_t value);

/* The first setting that is out of range, or NULL. */
const struct room_setting *room_settings_check(const struct room_settings *settings);
