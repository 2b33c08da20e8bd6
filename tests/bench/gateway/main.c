/*
 * bench-gateway: plays both the browsers and the node around a running gateway, in one thread that
 * never sleeps. Between the browsers' turns, the same exchange is made by plain UDP.
 */
#include <glob.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>

#include "common/flags.h"
#include "protocol/bundle.h"
#include "tests/bench/gateway/quic_client.h"
#include "tests/bench/gateway/web_client.h"

/* The reference workload's rate, and its datagrams' sizes. */
enum { TICK_HZ = 15, UP_BYTES = 68, DOWN_BYTES = 468 };
enum { PLAYERS_PER_PROBE = 10, EVENTS_MAX = 64, NS_PER_US = 1000, NS_PER_S = 1000000000 };
enum { NODE = -1, PROBE = -2 };

struct trips {
	uint64_t *ns;
	size_t sent, count;
};

struct bench {
	uint32_t players, ticks, port, pid, node_socket;
	bool tls, webtransport;
	struct address node;
	struct web_client *clients;
	struct quic_client *quic_clients;
	int poller, probe_socket;
	struct trips direct, relayed;
};

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;
	require(clock_gettime(clock, &now) == 0, "read a clock");
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static uint64_t gateway_cpu_ns(const struct bench *bench)
{
	clockid_t clock;
	require(clock_getcpuclockid((pid_t)bench->pid, &clock) == 0, "find the gateway's clock");
	return read_clock(clock);
}

static long gateway_resident_bytes(const struct bench *bench)
{
	static const char FIELD[] = "RssAnon:";
	char line[256];
	long kb = 0;
	snprintf(line, sizeof line, "/proc/%u/status", bench->pid);
	FILE *status = fopen(line, "re");
	require(status, "read the gateway's memory");
	while (fgets(line, sizeof line, status))
		if (strncmp(line, FIELD, strlen(FIELD)) == 0)
			kb = strtol(line + strlen(FIELD), NULL, 10);
	fclose(status);
	return kb * 1024;
}

/* How long its threads have been ready to run while other work had their processor. */
static uint64_t gateway_waited_ns(const struct bench *bench)
{
	char line[256];
	glob_t threads;
	uint64_t waited_ns = 0;
	snprintf(line, sizeof line, "/proc/%u/task/*/schedstat", bench->pid);
	require(glob(line, 0, NULL, &threads) == 0, "find the gateway's threads");
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		FILE *times = fopen(threads.gl_pathv[i], "re");
		require(times && fgets(line, sizeof line, times), "read the gateway's schedstat");
		fclose(times);
		waited_ns += strtoull(line + strcspn(line, " "), NULL, 10);
	}
	globfree(&threads);
	return waited_ns;
}

static void watch(const struct bench *bench, int socket, int who)
{
	struct epoll_event event = {.events = EPOLLIN, .data.fd = who};
	require(epoll_ctl(bench->poller, EPOLL_CTL_ADD, socket, &event) == 0, "watch a socket");
}

static void open_udp(struct bench *bench)
{
	struct sockaddr_in name = {0};
	socklen_t size = sizeof name;
	bench->probe_socket = socket(AF_INET, SOCK_DGRAM, 0);
	require(bench->probe_socket >= 0 &&
			getsockname((int)bench->node_socket, (struct sockaddr *)&name, &size) ==
				0 &&
			connect(bench->probe_socket, (struct sockaddr *)&name, size) == 0,
		"reach the node's socket");
	bench->node = address_from_ipv4((const uint8_t *)&name.sin_addr, ntohs(name.sin_port));
	watch(bench, (int)bench->node_socket, NODE);
	watch(bench, bench->probe_socket, PROBE);
}

/* Returns the gateway's memory once the first is in, which has it set up what all share. */
static long connect_players(struct bench *bench)
{
	SSL_CTX *tls = bench->tls ? SSL_CTX_new(TLS_client_method()) : NULL;
	long resident = 0;
	for (uint32_t i = 0; i < bench->players; i++) {
		if (bench->webtransport)
			quic_client_connect(&bench->quic_clients[i], (uint16_t)bench->port);
		else
			web_client_connect(&bench->clients[i], (uint16_t)bench->port, tls);
		watch(bench,
		      bench->webtransport ? bench->quic_clients[i].socket
					  : bench->clients[i].socket,
		      (int)i);
		if (i == 0)
			resident = gateway_resident_bytes(bench);
	}
	return resident;
}

/*
 * An answer starts as its question did: with the time at which that was sent. Each has a bundle of
 * its own, though a node would put two in one.
 */
static void answer_as_node(int socket)
{
	uint8_t question[BUNDLE_BYTES_MAX] = {0}, answer[BUNDLE_BYTES_MAX] = {0};
	struct sockaddr_in from;
	socklen_t from_size = sizeof from;
	for (ssize_t size; (size = recvfrom(socket, question, sizeof question, MSG_DONTWAIT,
					    (struct sockaddr *)&from, &from_size)) > 0;) {
		struct reader bundle = bundle_open((struct bytes){question, (size_t)size});
		if (size == UP_BYTES)
			sendto(socket, question, DOWN_BYTES, 0, (struct sockaddr *)&from,
			       from_size);
		for (struct routed_datagram next;
		     size != UP_BYTES && bundle_read(&bundle, &next);) {
			struct writer writer = bundle_begin(answer);
			bundle_write_head(&writer, next.route, DOWN_BYTES);
			size_t answer_size = writer_size(&writer) + DOWN_BYTES;
			write_bytes(&writer, next.datagram.data, next.datagram.size);
			sendto(socket, answer, answer_size, 0, (struct sockaddr *)&from, from_size);
		}
	}
}

static void take_answer(struct bench *bench, int who)
{
	uint64_t datagram[DOWN_BYTES / sizeof(uint64_t) + 1] = {0};
	struct trips *trips = who == PROBE ? &bench->direct : &bench->relayed;
	if (who == PROBE)
		require(recv(bench->probe_socket, datagram, DOWN_BYTES, 0) > 0, "hear the node");
	else if (!bench->webtransport)
		web_client_receive(&bench->clients[who], datagram, DOWN_BYTES);
	else if (!quic_client_receive(&bench->quic_clients[who], datagram, DOWN_BYTES))
		return;
	require(trips->count < trips->sent, "account for an answer");
	trips->ns[trips->count++] = read_clock(CLOCK_MONOTONIC) - datagram[0];
}

static void serve_until(struct bench *bench, uint64_t until_ns)
{
	struct epoll_event events[EVENTS_MAX];
	do {
		int count = epoll_wait(bench->poller, events, EVENTS_MAX, 0);
		for (int i = 0; i < count; i++)
			if (events[i].data.fd == NODE)
				answer_as_node((int)bench->node_socket);
			else
				take_answer(bench, events[i].data.fd);
	} while (read_clock(CLOCK_MONOTONIC) < until_ns);
}

static void ask(struct bench *bench, int who)
{
	uint64_t datagram[UP_BYTES / sizeof(uint64_t) + 1] = {read_clock(CLOCK_MONOTONIC)};
	(who == PROBE ? &bench->direct : &bench->relayed)->sent++;
	if (who == PROBE)
		send(bench->probe_socket, datagram, UP_BYTES, 0);
	else if (bench->webtransport)
		quic_client_send(&bench->quic_clients[who], &bench->node,
				 (struct bytes){(const uint8_t *)datagram, UP_BYTES});
	else
		web_client_send(&bench->clients[who], &bench->node,
				(struct bytes){(const uint8_t *)datagram, UP_BYTES});
}

/* Turns are spread evenly, so that the gateway can batch as little as possible. */
static void play(struct bench *bench)
{
	uint64_t turn_ns = NS_PER_S / TICK_HZ / bench->players;
	uint64_t due_ns = read_clock(CLOCK_MONOTONIC);
	for (uint32_t turn = 0; turn < bench->players * bench->ticks; turn++, due_ns += turn_ns) {
		serve_until(bench, due_ns);
		ask(bench, (int)(turn % bench->players));
		/* A browser acknowledges within 25 ms, so that takes a packet of its own. */
		if (bench->webtransport)
			quic_client_flush(&bench->quic_clients[(turn + bench->players * 2 / 3) %
							       bench->players]);
		if (turn % PLAYERS_PER_PROBE == 0) {
			serve_until(bench, due_ns + turn_ns / 2);
			ask(bench, PROBE);
		}
	}
	uint64_t lost_ns = read_clock(CLOCK_MONOTONIC) + NS_PER_S;
	while (bench->relayed.count + bench->direct.count <
		       bench->relayed.sent + bench->direct.sent &&
	       read_clock(CLOCK_MONOTONIC) < lost_ns)
		serve_until(bench, 0);
}

static int compare_times(const void *a, const void *b)
{
	uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
	return (first > second) - (first < second);
}

static void print_trips(const char *name, struct trips *trips)
{
	size_t median = trips->count / 2, p99 = trips->count * 99 / 100;
	require(trips->count > 0, "get any answer");
	qsort(trips->ns, trips->count, sizeof *trips->ns, compare_times);
	printf(", \"%s\": {\"sent\": %zu, \"answered\": %zu, \"p50_us\": %.1f, \"p99_us\": %.1f}",
	       name, trips->sent, trips->count, (double)trips->ns[median] / NS_PER_US,
	       (double)trips->ns[p99] / NS_PER_US);
}

static void measure(struct bench *bench)
{
	long resident = connect_players(bench);
	/* The gateway and the congestion windows settle in a round that is not counted. */
	uint32_t ticks = bench->ticks;
	bench->ticks = TICK_HZ;
	play(bench);
	bench->ticks = ticks;
	bench->direct.sent = bench->direct.count = bench->relayed.sent = bench->relayed.count = 0;
	uint64_t cpu_ns = gateway_cpu_ns(bench), waited_ns = gateway_waited_ns(bench);
	uint64_t began_ns = read_clock(CLOCK_MONOTONIC);
	play(bench);
	double waited = (double)(gateway_waited_ns(bench) - waited_ns) /
			(double)(read_clock(CLOCK_MONOTONIC) - began_ns);
	cpu_ns = gateway_cpu_ns(bench) - cpu_ns;
	resident = gateway_resident_bytes(bench) - resident;

	printf("{\"players\": %u, \"tick_hz\": %d", bench->players, TICK_HZ);
	printf(", \"waited\": %.3f", waited);
	print_trips("direct", &bench->direct);
	print_trips("gateway", &bench->relayed);
	printf(", \"cpu_ns\": %.0f, \"connection_bytes\": %.0f}\n",
	       (double)cpu_ns / (double)bench->relayed.count,
	       (double)resident / (bench->players - 1));
}

int main(int argc, char **argv)
{
	static struct bench bench = {.players = 100, .ticks = 60};
	const struct flag flags[] = {
		{"players", "N", "Connections", .number = &bench.players, 2, 8000},
		{"ticks", "N", "How long each plays", .number = &bench.ticks, TICK_HZ, 1000},
		{"port", "PORT", "The gateway's, on loopback", .number = &bench.port, 1,
		 UINT16_MAX},
		{"pid", "PID", "The gateway's process", .number = &bench.pid, 1, INT32_MAX},
		{"node-socket", "FD", "A UDP socket that the gateway takes for a game port",
		 .number = &bench.node_socket, 3, INT32_MAX},
		{"tls", NULL, "The gateway has a certificate", .on = &bench.tls},
		{"webtransport", NULL, "In place of WebSockets", .on = &bench.webtransport},
		{0},
	};
	struct usage usage = {.command = "bench-gateway",
			      .summary = "Measures a gateway for tests/bench/run.",
			      .flags = flags};
	struct arguments arguments;
	struct rlimit files;

	flags_parse(&arguments, &usage, argc, argv);
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);

	size_t turns = (size_t)bench.players * bench.ticks;
	bench.clients = calloc(bench.players, sizeof *bench.clients);
	bench.quic_clients = calloc(bench.players, sizeof *bench.quic_clients);
	bench.direct.ns = calloc(turns, sizeof(uint64_t));
	bench.relayed.ns = calloc(turns, sizeof(uint64_t));
	bench.poller = epoll_create1(0);
	require(bench.clients && bench.quic_clients && bench.direct.ns && bench.relayed.ns,
		"allocate");
	open_udp(&bench);
	measure(&bench);
	return EXIT_SUCCESS;
}
