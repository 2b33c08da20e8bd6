/* The gateway's certificate. A new one replaces it for new connections, while threads use it. */
#pragma once

#include <gnutls/gnutls.h>
#include <openssl/ssl.h>

#include "gateway/core/gateway.h"

/* Debian builds libwebsockets on OpenSSL, and ngtcp2 on GnuTLS. */
struct certificate {
	atomic_uint users;
	SSL_CTX *for_tcp; /* NULL if the gateway made it */
	gnutls_certificate_credentials_t for_quic;
};

/* Each gives a reference, or NULL. */
struct certificate *certificate_new(void);
struct certificate *certificate_read(const struct config *config, struct error *error);

struct certificate *certificate_take(struct gateway *gateway);
void certificate_release(struct certificate *certificate);

/* Takes the reference. */
void certificate_install(struct gateway *gateway, struct certificate *certificate);

/* For SSL_CTX_set_cert_cb(). */
int certificate_choose(SSL *tls, void *gateway);

/* Of `cert_file`, in seconds since 1970; otherwise 0. */
uint64_t certificate_expiry(const struct certificate *certificate);
