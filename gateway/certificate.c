#include "gateway/certificate.h"

#include <openssl/err.h>
#include <string.h>
#include <time.h>

/* Takes OpenSSL's errors, which would otherwise be blamed on the next connection that it serves. */
static const char *take_cause(void)
{
	unsigned long first = ERR_get_error();
	ERR_clear_error();
	if (ERR_SYSTEM_ERROR(first))
		return strerror(ERR_GET_REASON(first));
	return ERR_reason_error_string(first) ?: "not usable";
}

static bool read_files(SSL_CTX *candidate, const struct config *config, struct error *error)
{
	const char *certificate = config->gateway.cert_file;
	const char *key = *config->gateway.key_file ? config->gateway.key_file : certificate;

	/* An empty passphrase, or OpenSSL would ask the terminal for one. */
	SSL_CTX_set_default_passwd_cb_userdata(candidate, "");
	if (!SSL_CTX_use_certificate_chain_file(candidate, certificate))
		return config_fail(config, CONFIG_gateway_cert_file, error,
				   "%s: %s; it must be a readable certificate in PEM", certificate,
				   take_cause());
	if (!SSL_CTX_use_PrivateKey_file(candidate, key, SSL_FILETYPE_PEM) ||
	    !SSL_CTX_check_private_key(candidate))
		return config_fail(config, CONFIG_gateway_key_file, error,
				   "%s: %s; it must be the certificate's key, readable, in PEM and "
				   "without a passphrase",
				   key, take_cause());
	return true;
}

static bool copy_certificate(SSL_CTX *tls, SSL_CTX *candidate, struct error *error)
{
	STACK_OF(X509) *chain = NULL;
	SSL_CTX_get0_chain_certs(candidate, &chain);
	return SSL_CTX_use_cert_and_key(tls, SSL_CTX_get0_certificate(candidate),
					SSL_CTX_get0_privatekey(candidate), chain, true) ||
	       fail(error, "OpenSSL refused the certificate: %s", take_cause());
}

/* OpenSSL keeps a certificate for each kind of key, so the old one would go on being served. */
static bool check_same_kind(const SSL_CTX *tls, const SSL_CTX *candidate, struct error *error)
{
	const EVP_PKEY *old = SSL_CTX_get0_privatekey(tls);
	return !old ||
	       EVP_PKEY_get_base_id(old) ==
		       EVP_PKEY_get_base_id(SSL_CTX_get0_privatekey(candidate)) ||
	       fail(error, "the new certificate has another kind of key, which takes a restart");
}

bool certificate_load(SSL_CTX *tls, const struct config *config, struct error *error)
{
	SSL_CTX *candidate = SSL_CTX_new(TLS_server_method());
	if (!candidate)
		return fail(error, "OpenSSL did not start: %s", take_cause());
	bool loaded = read_files(candidate, config, error) &&
		      (!tls || (check_same_kind(tls, candidate, error) &&
				copy_certificate(tls, candidate, error)));
	SSL_CTX_free(candidate);
	return loaded;
}

uint64_t certificate_expiry(const SSL_CTX *tls)
{
	struct tm end;
	if (!tls || !ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(tls)), &end))
		return 0;
	return (uint64_t)timegm(&end);
}
