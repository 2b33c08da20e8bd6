/* tickrelay ping */
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <sodium.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "client/c/include/tickrelay.h"
#include "control/base/memory.h"
#include "protocol/numbers.h"

enum { PINGS_MAX = 100, INTERVAL_US = 100 * US_PER_MS, LINGER_US = US_PER_S };

struct ping_target {
	const char *name;
	uint64_t sent_us[PINGS_MAX]; /* 0 once answered */
	unsigned answers;
	uint64_t min_us, max_us, total_us;
};

struct ping_run {
	unsigned count, rounds, unanswered;
	uint64_t first_token;
	struct ping_target targets[PING_TARGETS_MAX];
	struct pollfd sockets[PING_TARGETS_MAX];
};

/* A connected socket, so that only the relay's own answers count. */
static int open_socket(const char *name, uint16_t port, struct error *error)
{
	char text[CONFIG_TEXT_BYTES], service[8], *host = text;
	struct addrinfo *found, hints = {.ai_socktype = SOCK_DGRAM};

	format_into(text, sizeof text, "%s", name);
	if (!host_and_port_split(&host, &port, error))
		return -1;
	format_into(service, sizeof service, "%u", port);
	int status = getaddrinfo(host, service, &hints, &found);
	if (status != 0) {
		fail(error, "%s; give an address such as 203.0.113.10:7700", gai_strerror(status));
		return -1;
	}
	int descriptor = socket(found->ai_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (descriptor >= 0)
		(void)!connect(descriptor, found->ai_addr,
			       found->ai_addrlen); /* no route is loss */
	else
		fail(error, "%s", strerror(errno));
	freeaddrinfo(found);
	return descriptor;
}

static void send_round(struct ping_run *run)
{
	uint8_t datagram[TICKRELAY_PING_BYTES];
	tickrelay_ping_write(datagram, run->first_token + run->rounds);
	for (unsigned i = 0; i < run->count; i++) {
		run->targets[i].sent_us[run->rounds] = tickrelay_now_us();
		send(run->sockets[i].fd, datagram, sizeof datagram, 0);
	}
	run->rounds++;
	run->unanswered += run->count;
}

static void take_answer(struct ping_run *run, struct ping_target *target, int descriptor)
{
	uint8_t datagram[TICKRELAY_DATAGRAM_MAX];
	uint64_t token;
	ssize_t size = recv(descriptor, datagram, sizeof datagram, 0);
	if (size < 0 || !tickrelay_pong_read(datagram, (size_t)size, &token))
		return;
	uint64_t round = token - run->first_token;
	if (round >= run->rounds || !target->sent_us[round])
		return;

	uint64_t rtt_us = tickrelay_now_us() - target->sent_us[round];
	if (!target->answers || rtt_us < target->min_us)
		target->min_us = rtt_us;
	if (rtt_us > target->max_us)
		target->max_us = rtt_us;
	target->total_us += rtt_us;
	target->answers++;
	target->sent_us[round] = 0;
	run->unanswered--;
}

static void listen_after_round(struct ping_run *run, bool last)
{
	uint64_t now_us = tickrelay_now_us(), end_us = now_us + (last ? LINGER_US : INTERVAL_US);
	for (; now_us < end_us && (!last || run->unanswered); now_us = tickrelay_now_us()) {
		poll(run->sockets, run->count, (int)((end_us - now_us) / US_PER_MS) + 1);
		for (unsigned i = 0; i < run->count; i++)
			if (run->sockets[i].revents)
				take_answer(run, &run->targets[i], run->sockets[i].fd);
	}
}

static json_t *target_json(const struct ping_target *target, unsigned sent)
{
	json_t *json = json_object();
	put_text(json, "address", target->name);
	put_number(json, "sent", sent);
	put_number(json, "received", target->answers);
	if (target->answers) {
		put_fraction(json, "min_ms", (double)target->min_us / US_PER_MS);
		put_fraction(json, "mean_ms",
			     (double)target->total_us / target->answers / US_PER_MS);
		put_fraction(json, "max_ms", (double)target->max_us / US_PER_MS);
	}
	return json;
}

static int report(const struct invocation *call, const struct ping_run *run)
{
	static const struct column COLUMNS[] = {
		{"RELAY", "address"},
		{"SENT", "sent"},
		{"RECEIVED", "received"},
		{"MIN MS", "min_ms"},
		{"MEAN MS", "mean_ms"},
		{"MAX MS", "max_ms"},
		{0},
	};
	json_t *relays = json_array();
	bool all_answered = true;

	for (unsigned i = 0; i < run->count; i++) {
		json_array_append_new(relays, target_json(&run->targets[i], run->rounds));
		all_answered = all_answered && run->targets[i].answers;
	}
	json_t *json = json_pack("{sbso}", "ok", all_answered, "relays", relays);
	if (call->json)
		print_json(json);
	else
		print_table(COLUMNS, relays);
	json_decref(json);
	return all_answered ? EXIT_SUCCESS : EXIT_FAILURE;
}

int ping_relays(struct invocation *call)
{
	static struct ping_run run;
	static char own[ADDRESS_TEXT_BYTES];
	struct arguments *arguments = &call->arguments;
	uint32_t rounds = 5;
	struct error error;

	invocation_parse(call, FLAG_LIST({"count", "N", "Pings to each (default 5)",
					  .number = &rounds, 1, PINGS_MAX}));
	const struct config *config = invocation_config(call);
	if (!arguments->operand_count) {
		struct address address = config_public_address(config);
		if (!address.port)
			return invocation_fail(
				call, "invalid_request",
				"no relay to ping; name one, or its settings with --config");
		address_format(&address, own);
	}
	for (; run.count < max(arguments->operand_count, 1); run.count++) {
		const char *name = arguments->operand_count ? arguments->operands[run.count] : own;
		int descriptor = open_socket(name, (uint16_t)config->dataplane.udp_port, &error);
		if (descriptor < 0)
			return invocation_fail(call, "invalid_request", "%s: %s", name, error.text);
		run.targets[run.count].name = name;
		run.sockets[run.count] = (struct pollfd){.fd = descriptor, .events = POLLIN};
	}
	randombytes_buf(&run.first_token, sizeof run.first_token);
	while (run.rounds < rounds) {
		send_round(&run);
		listen_after_round(&run, run.rounds == rounds);
	}
	return report(call, &run);
}
