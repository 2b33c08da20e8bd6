#include "protocol/room_settings.h"

#include <string.h>

#define AS_ROW(name, type, least, most, preset, help) \
	{#name, help, SETTING_##type, least, most, preset},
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

const struct room_setting *room_settings_check(const struct room_settings *settings)
{
	for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++) {
		uint32_t value = room_settings_get(settings, i);
		if (value < ROOM_SETTING_TABLE[i].least || value > ROOM_SETTING_TABLE[i].most)
			return &ROOM_SETTING_TABLE[i];
	}
	return NULL;
}
