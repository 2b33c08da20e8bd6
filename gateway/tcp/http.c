#include "gateway/tcp/http.h"

#include <stdlib.h>
#include <string.h>

struct lws_vhost *http_host_new(uv_loop_t *loop, struct lws_context_creation_info wanted,
				struct error *error)
{
	void *loops[] = {loop};
	wanted.options |= LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS;
	wanted.foreign_loops = loops;
	wanted.uid = wanted.gid = -1;
	wanted.port = CONTEXT_PORT_NO_LISTEN_SERVER;

	/* It would log a line for each client's mistake. */
	lws_set_log_level(0, NULL);
	struct lws_context *context = lws_create_context(&wanted);
	struct lws_vhost *host = context ? lws_create_vhost(context, &wanted) : NULL;
	if (!host)
		fail(error, "libwebsockets did not start; it needs its libuv plug-in, which Debian "
			    "has in libwebsockets-evlib-uv");
	return host;
}

void http_respond(struct lws *stream, const char *status, const char *type, const char *body)
{
	char *padded;
	int size = asprintf(&padded,
			    "%*sHTTP/1.1 %s\r\n"
			    "Content-Type: %s\r\n"
			    "Content-Length: %zu\r\n"
			    "Cache-Control: no-store\r\n"
			    "Connection: close\r\n\r\n%s",
			    (int)LWS_PRE, "", status, type, strlen(body), body);
	if (size < 0)
		return;
	lws_write(stream, (uint8_t *)padded + LWS_PRE, (size_t)size - LWS_PRE, LWS_WRITE_HTTP);
	free(padded);
}

void http_respond_health(struct lws *stream, const char *state)
{
	char body[64];
	bool ready = strcmp(state, "ready") == 0;
	snprintf(body, sizeof body, "{\"ok\":%s,\"state\":\"%s\"}\n", ready ? "true" : "false",
		 state);
	http_respond(stream, ready ? "200 OK" : "503 Service Unavailable", "application/json",
		     body);
}
