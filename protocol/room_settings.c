#include "protocol/room_settings.h"

#include <string.h>

#include "protocol/numbers.h"

#define AS_ROW(name, type, min, max, preset, help) {#name, help, SETTING_##type, min, max, preset},
const struct room_setting ROOM_SETTING_TABLE[ROOM_SETTING_COUNT] = {ROOM_SETTINGS(AS_ROW)};

uint32_t room_settings_get(const struct room_settings *settings, unsigned index)
{
	uint32_t value;
	memcpy(&value, (const char *)settings + index * sizeof value, sizeof value);
	return value;
}

void room_settings_set(struct room_settings *settings, unsigned index, uint32_t value)
{
	memcpy((char *)settings + index * sizeof value, &value, sizeof value);
}

struct room_settings room_settings_default(void)
{
	struct room_settings settings;
	for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++)
		room_settings_set(&settings, i, ROOM_SETTING_TABLE[i].preset);
	return settings;
}

struct room_settings room_settings_default_state(unsigned seats)
{
	struct room_settings settings = room_settings_default();
	settings.mode = MODE_STATE;
	settings.tick_hz = 20;
	settings.start_timeout_ms = 0;
	settings.hash_interval = 0;
	/* The log holds only the roster, and a seat's entry is at most about a kilobyte. */
	settings.history_kb = 128 + seats;
	settings.replay = false;
	settings.entities =
		(uint32_t)min(max(settings.entities, 2 * (uint64_t)seats), ENTITIES_MAX);
	return settings;
}

const char *room_mode_name(enum room_mode mode)
{
	return mode == MODE_STATE ? "state" : "lockstep";
}

bool room_setting_applies(unsigned index, enum room_mode mode)
{
	switch (index) {
	case ROOM_SETTING_INDEX(load_timeout_ms):
	case ROOM_SETTING_INDEX(previews):
	case ROOM_SETTING_INDEX(late):
	case ROOM_SETTING_INDEX(wait_ms):
	case ROOM_SETTING_INDEX(spectator_delay_ms):
	case ROOM_SETTING_INDEX(snapshot_kb):
	case ROOM_SETTING_INDEX(snapshot_interval_ms):
	case ROOM_SETTING_INDEX(hash_interval):
		return mode == MODE_LOCKSTEP;
	case ROOM_SETTING_INDEX(entities):
	case ROOM_SETTING_INDEX(entities_per_seat):
	case ROOM_SETTING_INDEX(view_bytes_per_s):
	case ROOM_SETTING_INDEX(speed_slack_ms):
	case ROOM_SETTING_INDEX(host):
	case ROOM_SETTING_INDEX(host_timeout_ms):
	case ROOM_SETTING_INDEX(host_rotate_s):
		return mode == MODE_STATE;
	default:
		return true;
	}
}

const struct room_setting *room_settings_check(const struct room_settings *settings)
{
	for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++) {
		uint32_t value = room_settings_get(settings, i);
		if (value < ROOM_SETTING_TABLE[i].min || value > ROOM_SETTING_TABLE[i].max)
			return &ROOM_SETTING_TABLE[i];
	}
	return NULL;
}
