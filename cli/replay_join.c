/* tickrelay replay join */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/replay.h"
#include "control/replay/merge.h"

static bool open_part(struct merge *merge, const char *path, struct replay_header *first,
		      struct error *error)
{
	struct replay_header header;
	FILE *file = fopen(path, "rbe");
	if (!file)
		return fail(error, "%s: %s", path, strerror(errno));
	merge->parts[merge->part_count++] = file;
	enum replay_status status = replay_read_header(file, merge->codec->block, &header);
	if (status != REPLAY_OK)
		return fail(error, "%s: %s", path, replay_status_text(status));
	if (merge->part_count == 1)
		*first = header;
	return !memcmp(header.instance, first->instance, INSTANCE_BYTES) ||
	       fail(error, "%s: is from another match than the first part", path);
}

static bool write_joined(const struct merge *merge, const struct replay_header *header,
			 const char *path, struct error *error)
{
	struct replay_progress progress = {0};
	FILE *output = fopen(path, "wxe");
	if (!output)
		return fail(error, "%s: %s%s", path, strerror(errno),
			    errno == EEXIST ? "; name the new file first, and then the parts" : "");
	int cause = merge_write(merge, header, output, &progress);
	if (fclose(output) != 0 && !cause)
		cause = errno;
	if (cause)
		unlink(path);
	return !cause || fail(error, "%s: %s", path, strerror(cause));
}

int replay_join(struct invocation *call)
{
	struct merge merge = {.codec = codec_new()};
	struct replay_header header;
	struct error error;
	invocation_parse(call, NULL);
	const char *output = call->arguments.operands[0];

	bool joined = true;
	for (unsigned i = 1; joined && i < call->arguments.operand_count; i++)
		joined = open_part(&merge, call->arguments.operands[i], &header, &error);
	joined = joined && write_joined(&merge, &header, output, &error);
	while (merge.part_count)
		(void)fclose(merge.parts[--merge.part_count]);
	codec_free(merge.codec);
	if (!joined)
		return invocation_fail(call, "bad_replay", "%s", error.text);
	return replay_verify_file(call, output) ? EXIT_SUCCESS : EXIT_FAILURE;
}
