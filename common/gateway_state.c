#include "common/gateway_state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HASHES_BYTES = CERTIFICATE_HASHES * CERTIFICATE_HASH_BYTES };

static const char KEY[] = "key.pem", HASHES[] = "certificate-hashes";

static struct gateway_state_path path_of(const struct config *config, const char *name)
{
	struct gateway_state_path path;
	snprintf(path.text, sizeof path.text, "%s/%s", config->gateway.state_dir, name);
	return path;
}

struct gateway_state_path gateway_state_key_path(const struct config *config)
{
	return path_of(config, KEY);
}

static bool replace(const struct config *config, const char *name, mode_t mode, struct bytes bytes,
		    struct error *error)
{
	struct gateway_state_path draft = path_of(config, "new-XXXXXX");
	bool has_folder = mkdir(config->gateway.state_dir, 0755) == 0 || errno == EEXIST;
	int file = has_folder ? mkstemp(draft.text) : -1;
	bool is_written = file >= 0 && write(file, bytes.data, bytes.size) == (ssize_t)bytes.size &&
			  fchmod(file, mode) == 0 && fsync(file) == 0 &&
			  rename(draft.text, path_of(config, name).text) == 0;
	if (!is_written)
		config_fail(config, CONFIG_gateway_state_dir, error,
			    "cannot write in %s: %s; name a folder that the gateway may write in",
			    config->gateway.state_dir, strerror(errno));
	if (file >= 0) {
		close(file);
		unlink(draft.text);
	}
	return is_written;
}

bool gateway_state_write_key(const struct config *config, struct bytes key, struct error *error)
{
	return replace(config, KEY, 0600, key, error);
}

bool gateway_state_write_hashes(const struct config *config,
				uint8_t hashes[CERTIFICATE_HASHES][CERTIFICATE_HASH_BYTES],
				struct error *error)
{
	return replace(config, HASHES, 0644, (struct bytes){*hashes, HASHES_BYTES}, error);
}

/* The gateway faces the Internet, so it must not get control to publish, or wait for, another file.
 */
bool gateway_state_read_hashes(const struct config *config,
			       uint8_t hashes[CERTIFICATE_HASHES][CERTIFICATE_HASH_BYTES])
{
	struct stat status;
	int file =
		open(path_of(config, HASHES).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (file < 0)
		return false;
	bool is_read = fstat(file, &status) == 0 && status.st_mode & S_IROTH &&
		       status.st_size == HASHES_BYTES &&
		       read(file, hashes, HASHES_BYTES) == HASHES_BYTES;
	close(file);
	return is_read;
}
