/* As much of HTTP/3 as one WebTransport session needs. nghttp3 has no WebTransport. */
#pragma once

#include "common/config.h"
#include "gateway/core/counters.h"
#include "protocol/cursor.h"

enum { HTTP3_REQUEST_BYTES_MAX = 4096, HTTP3_REPLY_BYTES_MAX = 160, HTTP3_NO_ERROR = 0x100 };

/* The start of the server's control stream. */
extern const struct bytes HTTP3_SETTINGS;

/* Any number may follow: as type, length and payload, they make frames that are ignored. */
enum { HTTP3_PADDING = 0x21 };

enum http3_request { REQUEST_INCOMPLETE, REQUEST_WEBTRANSPORT, REQUEST_OTHER };

/* From the start of a request's stream. `origin` is empty if there is none. */
enum http3_request http3_read_request(struct bytes stream, char origin[CONFIG_TEXT_BYTES]);

void http3_write_response(struct writer *stream, bool is_accepted);
void http3_write_close(struct writer *stream, const struct close_notice *notice);
