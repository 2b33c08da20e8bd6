#include "control/base/token.h"

#include <sodium.h>
#include <string.h>

#include "common/lines.h"

static bool is_token(const char *text)
{
	size_t size = 0;
	while (text[size] > ' ' && text[size] <= '~')
		size++;
	return !text[size] && size >= TOKEN_BYTES_MIN && size <= TOKEN_BYTES_MAX;
}

static bool read_token(struct token *token, struct lines *lines, const char *path,
		       struct error *error)
{
	if (!lines_read(lines, path, error))
		return false;
	const char *line = lines_next(lines);
	if (!line || !is_token(line))
		return fail(error,
			    "%s: its first line must be %d to %d ASCII characters with no space; "
			    "make one with `tickrelay keygen FILE`",
			    path, TOKEN_BYTES_MIN, TOKEN_BYTES_MAX);
	memcpy(token->text, line, strlen(line) + 1);
	return true;
}

bool token_load(struct token *token, const struct config *config, struct error *error)
{
	struct lines lines;
	*token = (struct token){0};
	if (!*config->status.token_file)
		return true;
	bool ok = read_token(token, &lines, config->status.token_file, error);
	sodium_memzero(&lines, sizeof lines);
	return ok || config_fail(config, CONFIG_status_token_file, error, "%s", error->text);
}

bool token_admits(const struct token *token, const char *authorization)
{
	static const char SCHEME[] = "Bearer ";
	struct token offered = {0};

	if (!*token->text)
		return true;
	if (!authorization || strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
		return false;
	const char *text = authorization + strlen(SCHEME);
	text += strspn(text, " ");
	/* One that is too long fills the last byte, which in the real one is zero. */
	memcpy(offered.text, text, strnlen(text, sizeof offered.text));
	return sodium_memcmp(offered.text, token->text, sizeof offered.text) == 0;
}
