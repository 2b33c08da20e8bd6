/* The gateway's TLS certificate. */
#pragma once

#include <openssl/ssl.h>

#include "common/config.h"

/*
 * Reads cert_file and key_file, and has new connections of `tls` use them. On failure `tls` is as
 * it was. With NULL it only checks them.
 */
bool certificate_load(SSL_CTX *tls, const struct config *config, struct error *error);

/* In seconds since 1970; 0 if `tls` is NULL. */
uint64_t certificate_expiry(const SSL_CTX *tls);
