/* The optional bearer token, from [status] token_file. */
#pragma once

#include "common/config.h"

enum { TOKEN_BYTES_MIN = 16, TOKEN_BYTES_MAX = 256 };
enum { HTTP_UNAUTHORIZED = 401, HTTP_FORBIDDEN = 403 };

struct token {
	char text[TOKEN_BYTES_MAX + 1]; /* padded with zeros; empty if none is asked for */
};

bool token_load(struct token *token, const struct config *config, struct error *error);

/* `authorization` is the header's value, or NULL. The time taken tells nothing of the token. */
bool token_admits(const struct token *token, const char *authorization);
