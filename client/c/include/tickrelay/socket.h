/*
 * A non-blocking socket and a clock for one client, which must outlive it. It uses UDP, and while
 * that does not get through, TCP to a gateway that the ticket names.
 */
#ifndef TICKRELAY_SOCKET_H
#define TICKRELAY_SOCKET_H

#include "session.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tickrelay_socket tickrelay_socket;

#ifdef _WIN32
typedef uintptr_t tickrelay_descriptor; /* a SOCKET */
#else
typedef int tickrelay_descriptor;
#endif

TICKRELAY_API tickrelay_status tickrelay_socket_open(tickrelay_socket **socket,
						     tickrelay_client *client);
TICKRELAY_API void tickrelay_socket_close(tickrelay_socket *socket);

/* Receives what has arrived and sends what is due. Network errors count as loss. */
TICKRELAY_API void tickrelay_socket_pump(tickrelay_socket *socket);

/* In place of a pump, with a session: receives, updates the session, and sends its input. */
TICKRELAY_API tickrelay_status tickrelay_socket_update(tickrelay_socket *socket,
						       tickrelay_session *session);

typedef enum tickrelay_carrier { TICKRELAY_UDP, TICKRELAY_TCP } tickrelay_carrier;

/* Over TCP, a lost packet holds up those behind it. tickrelay_info counts such stalls. */
TICKRELAY_API tickrelay_carrier tickrelay_socket_carrier(const tickrelay_socket *socket);

/* For people: why the relay is not heard, as after UNREACHABLE. NULL while it is. */
TICKRELAY_API const char *tickrelay_socket_problem(const tickrelay_socket *socket);

/*
 * To sleep between pumps: wait for this descriptor to be readable, or for the timeout. Ask again
 * after each pump, which may change the carrier, or replace a socket that the system has broken.
 */
TICKRELAY_API tickrelay_descriptor tickrelay_socket_descriptor(const tickrelay_socket *socket);
TICKRELAY_API int tickrelay_socket_timeout_ms(const tickrelay_socket *socket);

/*
 * True while IPv4 has no route. The socket then sends through NAT64, at 64:ff9b::/96 unless it was
 * told better: have the system resolve TICKRELAY_NAT64_NAME, and pass on an IPv6 address from the
 * answer. Any other address is INVALID and changes nothing.
 */
#define TICKRELAY_NAT64_NAME "ipv4only.arpa"
TICKRELAY_API bool tickrelay_socket_needs_nat64(const tickrelay_socket *socket);
TICKRELAY_API tickrelay_status tickrelay_socket_set_nat64(tickrelay_socket *socket,
							  const uint8_t ip[16]);

/* The clock that sockets use. */
TICKRELAY_API uint64_t tickrelay_now_us(void);

#ifdef __cplusplus
}
#endif

#endif
