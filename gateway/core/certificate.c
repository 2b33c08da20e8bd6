#include "gateway/core/certificate.h"

#include <openssl/err.h>
#include <stdlib.h>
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

static const char *key_path(const struct config *config)
{
	return *config->gateway.key_file ? config->gateway.key_file : config->gateway.cert_file;
}

static bool read_files(SSL_CTX *candidate, const struct config *config, struct error *error)
{
	const char *certificate = config->gateway.cert_file;
	const char *key = key_path(config);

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

static bool read_for_quic(struct certificate *certificate, const struct config *config,
			  struct error *error)
{
	int failure = gnutls_certificate_set_x509_key_file(certificate->for_quic,
							   config->gateway.cert_file,
							   key_path(config), GNUTLS_X509_FMT_PEM);
	return failure >= 0 ||
	       config_fail(config, CONFIG_gateway_cert_file, error,
			   "WebTransport cannot use it: %s", gnutls_strerror(failure));
}

struct certificate *certificate_new(void)
{
	struct certificate *certificate = calloc(1, sizeof *certificate);
	if (!certificate || gnutls_certificate_allocate_credentials(&certificate->for_quic)) {
		free(certificate);
		return NULL;
	}
	certificate->users = 1;
	return certificate;
}

struct certificate *certificate_read(const struct config *config, struct error *error)
{
	struct certificate *certificate = certificate_new();
	if (!certificate || !(certificate->for_tcp = SSL_CTX_new(TLS_server_method())))
		fail(error, "TLS did not start: %s", take_cause());
	else if (read_files(certificate->for_tcp, config, error) &&
		 (!config->gateway.webtransport || read_for_quic(certificate, config, error)))
		return certificate;
	certificate_release(certificate);
	return NULL;
}

struct certificate *certificate_take(struct gateway *gateway)
{
	pthread_mutex_lock(&gateway->lock);
	struct certificate *certificate = gateway->certificate;
	certificate->users++;
	pthread_mutex_unlock(&gateway->lock);
	return certificate;
}

void certificate_release(struct certificate *certificate)
{
	if (!certificate || --certificate->users)
		return;
	SSL_CTX_free(certificate->for_tcp);
	gnutls_certificate_free_credentials(certificate->for_quic);
	free(certificate);
}

void certificate_install(struct gateway *gateway, struct certificate *certificate)
{
	pthread_mutex_lock(&gateway->lock);
	struct certificate *old = gateway->certificate;
	gateway->certificate = certificate;
	pthread_mutex_unlock(&gateway->lock);
	certificate_release(old);
}

int certificate_choose(SSL *tls, void *gateway)
{
	struct certificate *certificate = certificate_take(gateway);
	SSL_CTX *source = certificate->for_tcp;
	STACK_OF(X509) *chain = NULL;
	SSL_CTX_get0_chain_certs(source, &chain);
	int is_used = SSL_use_cert_and_key(tls, SSL_CTX_get0_certificate(source),
					   SSL_CTX_get0_privatekey(source), chain, true);
	certificate_release(certificate);
	return is_used;
}

uint64_t certificate_expiry(const struct certificate *certificate)
{
	struct tm end;
	if (!certificate || !certificate->for_tcp ||
	    !ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(certificate->for_tcp)),
			     &end))
		return 0;
	return (uint64_t)timegm(&end);
}
