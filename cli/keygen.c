/* tickrelay keygen */
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"

static int write_key(const struct invocation *call, const char *path, const char *key)
{
	int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file < 0 && errno == EEXIST)
		return invocation_fail(call, "exists",
				       "%s: exists, and tickets may depend on its keys; name a new "
				       "file, or add the output of `tickrelay keygen` to it",
				       path);
	if (file < 0)
		return invocation_fail(call, "cannot_write", "%s: %s", path, strerror(errno));

	int cause = dprintf(file, "%s\n", key) < 0 || fsync(file) != 0 ? errno : 0;
	close(file);
	if (!cause)
		return EXIT_SUCCESS;
	unlink(path);
	return invocation_fail(call, "cannot_write", "%s: %s", path, strerror(cause));
}

int make_key(struct invocation *call)
{
	uint8_t secret[KEY_BYTES];
	char key[2 * KEY_BYTES + 1];

	invocation_parse(call, NULL);
	randombytes_buf(secret, sizeof secret);
	sodium_bin2hex(key, sizeof key, secret, sizeof secret);

	const char *path = call->arguments.operand_count ? call->arguments.operands[0] : NULL;
	if (path && write_key(call, path, key) != EXIT_SUCCESS)
		return EXIT_FAILURE;
	if (call->json) {
		json_t *reply = json_pack("{sb}", "ok", true);
		put_text(reply, path ? "file" : "key", path ? path : key);
		print_json(reply);
		json_decref(reply);
	} else if (path) {
		print_line("Wrote a new key to %s. If it is the fleet key, copy it to every node.",
			   path);
	} else {
		puts(key);
	}
	return EXIT_SUCCESS;
}
