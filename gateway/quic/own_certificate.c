#include "gateway/quic/own_certificate.h"

#include <endian.h>
#include <errno.h>
#include <gnutls/abstract.h>
#include <gnutls/x509.h>
#include <string.h>
#include <time.h>

#include "common/gateway_state.h"
#include "common/log.h"
#include "gateway/core/certificate.h"

/* Each period has its certificate, which lasts a day longer at both ends for clocks that are off.
 */
enum { DAY_S = 86400, PERIOD_S = 6 * DAY_S, CHECK_EVERY_MS = 1000 };

static struct {
	gnutls_x509_privkey_t key;
	time_t period, failed_period;
	uv_timer_t timer;
} own;

static bool make_key(const struct config *config, struct error *error)
{
	gnutls_datum_t pem;
	int failure =
		gnutls_x509_privkey_generate(own.key, GNUTLS_PK_ECDSA,
					     GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0)
			?: gnutls_x509_privkey_export2(own.key, GNUTLS_X509_FMT_PEM, &pem);
	if (failure)
		return fail(error, "cannot make a key: %s", gnutls_strerror(failure));
	bool is_written =
		gateway_state_write_key(config, (struct bytes){pem.data, pem.size}, error);
	gnutls_free(pem.data);
	return is_written;
}

/* It is kept, so that the hashes in tickets outlive a restart. */
static bool load_key(const struct config *config, struct error *error)
{
	struct gateway_state_path path = gateway_state_key_path(config);
	gnutls_datum_t pem;
	if (gnutls_x509_privkey_init(&own.key))
		return fail(error, "out of memory");
	if (gnutls_load_file(path.text, &pem))
		return errno == ENOENT ? make_key(config, error)
				       : fail(error, "%s: %s", path.text, strerror(errno));
	int failure = gnutls_x509_privkey_import(own.key, &pem, GNUTLS_X509_FMT_PEM);
	gnutls_free(pem.data);
	return !failure || fail(error, "%s: %s; delete it, and a new one is made", path.text,
				gnutls_strerror(failure));
}

/* The signature has no random part, so a period's certificate is the same whenever it is made. */
static int sign(gnutls_x509_crt_t certificate, time_t period)
{
	uint64_t serial = htobe64(UINT64_C(1) << 62 | (uint64_t)period);
	return gnutls_x509_crt_set_version(certificate, 3) ?:
	       gnutls_x509_crt_set_serial(certificate, &serial, sizeof serial) ?:
	       gnutls_x509_crt_set_dn(certificate, "CN=tickrelay gateway", NULL) ?:
	       gnutls_x509_crt_set_activation_time(certificate, period * PERIOD_S - DAY_S) ?:
	       gnutls_x509_crt_set_expiration_time(certificate, (period + 1) * PERIOD_S + DAY_S) ?:
	       gnutls_x509_crt_set_key_usage(certificate, GNUTLS_KEY_DIGITAL_SIGNATURE) ?:
	       gnutls_x509_crt_set_key(certificate, own.key) ?:
	       gnutls_x509_crt_sign2(certificate, certificate, own.key, GNUTLS_DIG_SHA256, GNUTLS_PRIVKEY_FLAG_REPRODUCIBLE);
}

/* `into` may be NULL. */
static int make(time_t period, uint8_t hash[CERTIFICATE_HASH_BYTES], struct certificate *into)
{
	gnutls_x509_crt_t made = NULL;
	size_t size = CERTIFICATE_HASH_BYTES;
	int failure = gnutls_x509_crt_init(&made) ?: sign(made, period) ?:
		      gnutls_x509_crt_get_fingerprint(made, GNUTLS_DIG_SHA256, hash, &size);
	if (!failure && into)
		failure = gnutls_certificate_set_x509_key(into->for_quic, &made, 1, own.key);
	gnutls_x509_crt_deinit(made);
	return failure;
}

/* Tickets also get the next period's hash, so they hold for a whole period at least. */
static bool renew(struct gateway *gateway, struct error *error)
{
	uint8_t hashes[CERTIFICATE_HASHES][CERTIFICATE_HASH_BYTES];
	struct certificate *certificate = certificate_new();
	own.period = time(NULL) / PERIOD_S;
	int failure = !certificate ? GNUTLS_E_MEMORY_ERROR
				   : make(own.period, hashes[0], certificate) ?: make(own.period + 1, hashes[1], NULL);
	if (failure) {
		certificate_release(certificate);
		return fail(error, "cannot make a certificate: %s", gnutls_strerror(failure));
	}
	certificate_install(gateway, certificate);
	return gateway_state_write_hashes(&gateway->config, hashes, error);
}

static void on_check_due(uv_timer_t *timer)
{
	struct gateway *gateway = timer->data;
	struct error error;
	time_t period = time(NULL) / PERIOD_S;
	if (period == own.period && !own.failed_period)
		return;
	if (renew(gateway, &error)) {
		own.failed_period = 0;
		log_info("renewed the certificate of WebTransport");
	} else if (own.failed_period != period) {
		own.failed_period = period;
		gateway->counters.certificate_failures++;
		log_error("%s; WebTransport may fail until that is mended", error.text);
	}
}

bool own_certificate_start(struct gateway *gateway, uv_loop_t *loop, struct error *error)
{
	if (!load_key(&gateway->config, error) || !renew(gateway, error)) {
		certificate_install(gateway, NULL);
		return false;
	}
	uv_timer_init(loop, &own.timer);
	own.timer.data = gateway;
	uv_timer_start(&own.timer, on_check_due, CHECK_EVERY_MS, CHECK_EVERY_MS);
	return true;
}
