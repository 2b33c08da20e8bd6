/*
 * What HTTP and WebSocket clients send. An input is one of these:
 *
 *   METHOD TARGET    a request to control
 *   AUTHORIZATION
 *
 *   ws ORIGIN        a connection to the gateway
 *   SUBPROTOCOLS
 *   parts            one for each frame; its kind is a sum of FRAME_ flags
 *
 * A header whose line is empty is not sent.
 */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/web_clients/web_clients.h"

/* The caller frees it. It is cut short at a byte that would end a header. */
static char *take_line(struct reader *input)
{
	char *line = calloc(1, reader_left(input) + 1);
	REQUIRE(line);
	for (char *at = line; reader_left(input) && *input->at != '\n'; at++)
		*at = (char)read_u8(input);
	read_u8(input);
	line[strcspn(line, "\r")] = '\0';
	return line;
}

/* HTTP does not count them as part of a header's value. */
static const char *without_blanks(char *text)
{
	for (size_t size = strlen(text); size && strchr(" \t", text[size - 1]); size--)
		text[size - 1] = '\0';
	return text + strspn(text, " \t");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char WEBSOCKET[] = "ws ";
	struct reader input = reader_of(data, size);
	char *first = take_line(&input), *second = take_line(&input);

	if (strncmp(first, WEBSOCKET, strlen(WEBSOCKET)) == 0)
		request_gateway(without_blanks(first + strlen(WEBSOCKET)), without_blanks(second),
				&input);
	else
		request_page(first, without_blanks(second));
	free(first);
	free(second);
	return 0;
}
