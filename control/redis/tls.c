#include "control/redis/tls.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "control/base/clock.h"
#include "control/base/memory.h"

/* Reading the files is too slow for each attempt, but renewed ones must not need a restart. */
enum { REREAD_AFTER_MS = 5000 };

static const char *reason_of(unsigned long code)
{
	const char *reason = ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code))
						    : ERR_reason_error_string(code);
	return reason ? reason : "no reason given";
}

static bool refuse_file(const struct config *config, enum config_key key, const char *path,
			const char *wanted, struct error *error)
{
	config_fail(config, key, error, "cannot use %s (%s); it must hold %s, as PEM", path,
		    reason_of(ERR_peek_error()), wanted);
	ERR_clear_error();
	return false;
}

static bool load_files(SSL_CTX *context, const struct config *config, struct error *error)
{
	const char *authorities = config->redis.tls_ca_file, *chain = config->redis.tls_cert_file;
	const char *key = *config->redis.tls_key_file ? config->redis.tls_key_file : chain;

	if (!*authorities)
		SSL_CTX_set_default_verify_paths(context);
	else if (!SSL_CTX_load_verify_file(context, authorities))
		return refuse_file(config, CONFIG_redis_tls_ca_file, authorities, "certificates",
				   error);
	if (!*chain)
		return true;
	if (!SSL_CTX_use_certificate_chain_file(context, chain))
		return refuse_file(config, CONFIG_redis_tls_cert_file, chain, "a certificate",
				   error);
	/* An empty passphrase, or OpenSSL would ask for one on the terminal. */
	SSL_CTX_set_default_passwd_cb_userdata(context, "");
	if (!SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) ||
	    !SSL_CTX_check_private_key(context))
		return refuse_file(config, CONFIG_redis_tls_key_file, key,
				   "the certificate's key without a passphrase", error);
	return true;
}

/* A process has one set of settings, so its connections share one context. */
static SSL_CTX *shared_context(const struct config *config, struct error *error)
{
	static SSL_CTX *context;
	static uint64_t read_ms;

	if (context && monotonic_ms() - read_ms < REREAD_AFTER_MS)
		return context;
	SSL_CTX_free(context);
	context = must(SSL_CTX_new(TLS_client_method()));
	read_ms = monotonic_ms();
	SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
	/* Redis's protocol shows by itself whether a reply was cut short. */
	SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
	if (!load_files(context, config, error)) {
		SSL_CTX_free(context);
		context = NULL;
	}
	return context;
}

bool tls_check(const struct config *config, struct error *error)
{
	bool used = config->redis.url.tls || config->redis.sentinels.tls;
	return !used || shared_context(config, error);
}

static bool expect_name(SSL *session, const char *name)
{
	if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name))
		return true;
	SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	return *name && SSL_set1_host(session, name) && SSL_set_tlsext_host_name(session, name);
}

struct bufferevent *tls_start(struct event_base *loop, int socket, const struct config *config,
			      const char *host, struct error *error)
{
	const char *name = *config->redis.tls_name ? config->redis.tls_name : host;
	SSL_CTX *context = shared_context(config, error);
	if (!context)
		return NULL;

	SSL *session = must(SSL_new(context));
	if (!expect_name(session, name)) {
		SSL_free(session);
		fail(error, "TLS: no certificate can be checked for \"%s\"; set tls_name", name);
		return NULL;
	}
	ERR_clear_error();
	return must(
		bufferevent_openssl_socket_new(loop, socket, session, BUFFEREVENT_SSL_CONNECTING,
					       BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS));
}

bool tls_explain(struct bufferevent *stream, struct error *error)
{
	long result = SSL_get_verify_result(bufferevent_openssl_get_ssl(stream));
	unsigned long code;

	if (result != X509_V_OK) {
		bool misnamed = result == X509_V_ERR_HOSTNAME_MISMATCH ||
				result == X509_V_ERR_IP_ADDRESS_MISMATCH;
		fail(error, "TLS: the server's certificate is refused (%s); %s",
		     X509_verify_cert_error_string(result),
		     misnamed ? "use a name that it bears, in url or tls_name"
			      : "check it, and that tls_ca_file holds its authority");
		return true;
	}
	while ((code = bufferevent_get_openssl_error(stream)))
		if (ERR_GET_LIB(code) == ERR_LIB_SSL) {
			fail(error,
			     "TLS: %s; check that the port speaks TLS, and whether it wants a "
			     "tls_cert_file",
			     reason_of(code));
			return true;
		}
	return false;
}
