/* Answers to HTTP requests, all with the same protective headers. */
#pragma once

#include <event2/buffer.h>
#include <event2/http.h>

#include "control/base/json.h"

#define JSON_CONTENT_TYPE "application/json"

void reply_header(struct evhttp_request *request, const char *name, const char *value);

/* Sends what has been added to the request's output buffer. */
void reply_send(struct evhttp_request *request, int code, const char *content_type);

/* Adds to the output buffer, and takes `value`. */
void reply_add_json(struct evhttp_request *request, const char *prefix, json_t *value);

void reply_json(struct evhttp_request *request, int code, json_t *body); /* takes `body` */

/* In the shape of the Redis API's errors. */
void reply_refusal(struct evhttp_request *request, int code, const char *error,
		   const char *message);
