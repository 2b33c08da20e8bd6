#include "common/fleet_keys.h"

#include <sodium.h>

#include "common/lines.h"
#include "common/text.h"

static bool add_key(struct fleet_keys *keys, const char *hex, struct error *error)
{
	uint8_t secret[KEY_BYTES];
	size_t size = 0;
	if (sodium_hex2bin(secret, sizeof secret, hex, strlen(hex), NULL, &size, NULL) != 0 ||
	    size != sizeof secret)
		return fail(error, "a key is %d hex digits; make one with `tickrelay keygen`",
			    2 * KEY_BYTES);
	if (keys->count == FLEET_KEYS_MAX)
		return fail(error, "more than %d keys; remove the oldest", FLEET_KEYS_MAX);
	keys->keys[keys->count++] = fleet_key_from_secret(secret);
	sodium_memzero(secret, sizeof secret);
	return true;
}

static bool read_keys(struct fleet_keys *keys, struct lines *lines, const char *path,
		      struct error *error)
{
	if (!lines_read(lines, path, error))
		return fail(error,
			    "%s; secret_file must name the fleet's key, made by `tickrelay keygen`",
			    error->text);
	for (char *line; (line = lines_next(lines));) {
		line[strcspn(line, "#")] = '\0';
		if (*line && !add_key(keys, text_trim(line), error))
			return fail(error, "%s:%u: %s", path, lines->number, error->text);
	}
	return keys->count ||
	       fail(error, "%s: holds no key; make one with `tickrelay keygen`", path);
}

bool fleet_keys_load(struct fleet_keys *keys, const char *path, struct error *error)
{
	if (sodium_init() < 0)
		return fail(error, "libsodium could not start");
	struct lines lines;
	struct fleet_keys loaded = {0};
	bool ok = read_keys(&loaded, &lines, path, error);
	if (ok)
		*keys = loaded;
	sodium_memzero(&lines, sizeof lines);
	sodium_memzero(&loaded, sizeof loaded);
	return ok;
}
