#include "control/http/reply.h"

/* Trusted types make the browser refuse any string as markup, so a name can only be text. */
static const char CONTENT_POLICY[] =
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
	"require-trusted-types-for 'script'; trusted-types 'none'";

void reply_header(struct evhttp_request *request, const char *name, const char *value)
{
	evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

void reply_send(struct evhttp_request *request, int code, const char *content_type)
{
	struct evbuffer *body = evhttp_request_get_output_buffer(request);

	reply_header(request, "Content-Type", content_type);
	reply_header(request, "Content-Security-Policy", CONTENT_POLICY);
	reply_header(request, "Cache-Control", "no-store");
	reply_header(request, "X-Content-Type-Options", "nosniff");
	/* With one request to a connection, a limit on its age is a deadline for the request. */
	reply_header(request, "Connection", "close");
	if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
		evbuffer_drain(body, evbuffer_get_length(body));
	evhttp_send_reply(request, code, NULL, NULL);
}

void reply_add_json(struct evhttp_request *request, const char *prefix, json_t *value)
{
	char *text = json_into_text(value);
	evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s%s", prefix, text);
	free(text);
}

void reply_json(struct evhttp_request *request, int code, json_t *body)
{
	reply_add_json(request, "", body);
	evbuffer_add_printf(evhttp_request_get_output_buffer(request), "\n");
	reply_send(request, code, JSON_CONTENT_TYPE);
}

void reply_refusal(struct evhttp_request *request, int code, const char *error, const char *message)
{
	json_t *body = json_pack("{sbss}", "ok", false, "error", error);
	put_text(body, "message", message);
	reply_json(request, code, body);
}
