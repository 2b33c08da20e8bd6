#include "control/migration/peer_tls.h"

#include <errno.h>
#include <event2/bufferevent_ssl.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <stdlib.h>

#include "common/socket_name.h"
#include "control/base/memory.h"

struct peer_tls {
	struct event_base *loop;
	const struct fleet_keys *keys;
	SSL_CTX *context;
};

static const struct fleet_keys *keys_of(const SSL *connection)
{
	return ((const struct peer_tls *)SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection)))->keys;
}

static unsigned derive(const struct fleet_key *key, uint8_t *shared, unsigned capacity)
{
	if (!key || capacity < KEY_BYTES)
		return 0;
	key_derive(shared, KEY_BYTES, key->secret, "peer", (struct bytes){0});
	return KEY_BYTES;
}

static unsigned offer_key(SSL *connection, const char *hint, char *identity, unsigned identity_size,
			  uint8_t *shared, unsigned capacity)
{
	const struct fleet_key *key = &keys_of(connection)->keys[0];
	(void)hint;
	format_into(identity, identity_size, "%08x", key->id);
	return derive(key, shared, capacity);
}

static unsigned find_key(SSL *connection, const char *identity, uint8_t *shared, unsigned capacity)
{
	uint32_t id = (uint32_t)strtoul(identity, NULL, 16);
	return derive(fleet_keys_find(keys_of(connection), id), shared, capacity);
}

struct peer_tls *peer_tls_new(struct event_base *loop, const struct fleet_keys *keys)
{
	struct peer_tls *tls = allocate_zeroed(sizeof *tls);
	*tls = (struct peer_tls){loop, keys, must(SSL_CTX_new(TLS_method()))};
	SSL_CTX_set_app_data(tls->context, tls);
	SSL_CTX_set_min_proto_version(tls->context, TLS1_3_VERSION);
	SSL_CTX_set_ciphersuites(tls->context, "TLS_AES_128_GCM_SHA256");
	SSL_CTX_set_num_tickets(tls->context, 0);
	SSL_CTX_set_psk_client_callback(tls->context, offer_key);
	SSL_CTX_set_psk_server_callback(tls->context, find_key);
	return tls;
}

static struct bufferevent *wrap(struct peer_tls *tls, int socket, enum bufferevent_ssl_state state)
{
	struct bufferevent *stream = must(bufferevent_openssl_socket_new(
		tls->loop, socket, must(SSL_new(tls->context)), state,
		BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS));
	bufferevent_openssl_set_allow_dirty_shutdown(stream, 1);
	return stream;
}

struct bufferevent *peer_tls_accept(struct peer_tls *tls, int socket)
{
	socket_set(socket, IPPROTO_TCP, TCP_NODELAY, 1);
	return wrap(tls, socket, BUFFEREVENT_SSL_ACCEPTING);
}

struct bufferevent *peer_tls_connect(struct peer_tls *tls, const struct address *address)
{
	union socket_name name;
	socklen_t size = socket_name_from_address(&name, address);
	struct bufferevent *stream = wrap(tls, -1, BUFFEREVENT_SSL_CONNECTING);
	/* It trusts no authority, so a server that answers with a certificate is refused. */
	SSL_set_verify(bufferevent_openssl_get_ssl(stream), SSL_VERIFY_PEER, NULL);
	if (bufferevent_socket_connect(stream, &name.any, (int)size) == 0)
		socket_set(bufferevent_getfd(stream), IPPROTO_TCP, TCP_NODELAY, 1);
	else
		bufferevent_trigger_event(stream, BEV_EVENT_ERROR, BEV_TRIG_DEFER_CALLBACKS);
	return stream;
}

const char *peer_tls_failure(struct bufferevent *stream)
{
	if (bufferevent_get_openssl_error(stream) > SSL_ERROR_WANT_ACCEPT)
		return "TLS failed, as it does between nodes with different keys";
	return "the connection was refused or closed";
}
