/* ngtcp2, with the names of version 1 also on Debian 12's 0.12. */
#pragma once

#include <ngtcp2/ngtcp2.h>
#include <ngtcp2/ngtcp2_crypto.h>
#include <ngtcp2/ngtcp2_crypto_gnutls.h>
#include <stdbool.h>

#if NGTCP2_VERSION_NUM < 0x010000

typedef ngtcp2_connection_close_error ngtcp2_ccerr;
typedef ngtcp2_crypto_level ngtcp2_encryption_level;
#define NGTCP2_ENCRYPTION_LEVEL_1RTT NGTCP2_CRYPTO_LEVEL_APPLICATION
#define ngtcp2_ccerr_default ngtcp2_connection_close_error_default
#define ngtcp2_ccerr_set_liberr ngtcp2_connection_close_error_set_transport_error_liberr
#define ngtcp2_ccerr_set_tls_alert ngtcp2_connection_close_error_set_transport_error_tls_alert
#define ngtcp2_ccerr_set_application_error ngtcp2_connection_close_error_set_application_error

static inline ngtcp2_vec quic_token_of(const ngtcp2_pkt_hd *head)
{
	return head->token;
}

static inline void quic_note_retry(ngtcp2_settings *settings, ngtcp2_transport_params *params,
				   const ngtcp2_pkt_hd *head)
{
	settings->token = head->token;
	params->retry_scid_present = true;
}

/*
 * This version sends no probe for lost datagrams, so a congestion window that is full of them would
 * stay full for ever. True if the least window could be filled by `size` more bytes.
 */
static inline bool quic_needs_stream_data(ngtcp2_conn *quic, size_t size)
{
	ngtcp2_conn_stat stat;
	ngtcp2_conn_get_conn_stat(quic, &stat);
	return stat.bytes_in_flight + size >= (size_t)2 * NGTCP2_MAX_UDP_PAYLOAD_SIZE;
}

#else

static inline ngtcp2_vec quic_token_of(const ngtcp2_pkt_hd *head)
{
	return (ngtcp2_vec){(uint8_t *)head->token, head->tokenlen};
}

static inline void quic_note_retry(ngtcp2_settings *settings, ngtcp2_transport_params *params,
				   const ngtcp2_pkt_hd *head)
{
	settings->token = head->token;
	settings->tokenlen = head->tokenlen;
	settings->token_type = NGTCP2_TOKEN_TYPE_RETRY;
	params->retry_scid_present = params->original_dcid_present = true;
}

static inline bool quic_needs_stream_data(ngtcp2_conn *quic, size_t size)
{
	(void)quic, (void)size;
	return false;
}

#endif

/* What both ends of a connection leave to ngtcp2's helpers. */
#define QUIC_CRYPTO_CALLBACKS \
	.encrypt = ngtcp2_crypto_encrypt_cb, .decrypt = ngtcp2_crypto_decrypt_cb, \
	.hp_mask = ngtcp2_crypto_hp_mask_cb, .update_key = ngtcp2_crypto_update_key_cb, \
	.delete_crypto_aead_ctx = ngtcp2_crypto_delete_crypto_aead_ctx_cb, \
	.delete_crypto_cipher_ctx = ngtcp2_crypto_delete_crypto_cipher_ctx_cb, \
	.get_path_challenge_data = ngtcp2_crypto_get_path_challenge_data_cb, \
	.version_negotiation = ngtcp2_crypto_version_negotiation_cb

/* What RFC 9001 allows. */
#define QUIC_TLS_PRIORITIES \
	"%DISABLE_TLS13_COMPAT_MODE:NORMAL:-VERS-ALL:+VERS-TLS1.3:-CIPHER-ALL:+AES-128-GCM:" \
	"+AES-256-GCM:+CHACHA20-POLY1305"
