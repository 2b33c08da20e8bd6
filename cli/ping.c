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

struct target {
	const char *name;
	uint64_t sent_us[PINGS_MAX]; /* 0 once answered */
	unsigned answers;
	uint64_t min_us, max_us, total_us;
};

struct survey {
	unsigned count, rounds, unanswered;
	uint64_t first_token;
	struct target targets[PING_TARGETS_MAX];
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

static void send_round(struct survey *survey)
{
	uint8_t datagram[TICKRELAY_PING_BYTES];
	tickrelay_ping_write(datagram, survey->first_token + survey->rounds);
	for (unsigned i = 0; i < survey->count; i++) {
		survey->targets[i].sent_us[survey->rounds] = tickrelay_now_us();
		send(survey->sockets[i].fd, datagram, sizeof datagram, 0);
	}
	survey->rounds++;
	survey->unanswered += survey->count;
}

static void take_answer(struct survey *survey, struct target *target, int descriptor)
{
	uint8_t datagram[TICKRELAY_DATAGRAM_MAX];
	uint64_t token;
	ssize_t size = recv(descriptor, datagram, sizeof datagram, 0);
	if (size < 0 || !tickrelay_pong_read(datagram, (size_t)size, &token))
		return;
	uint64_t round = token - survey->first_token;
	if (round >= survey->rounds || !target->sent_us[round])
		return;

	uint64_t rtt_us = tickrelay_now_us() - target->sent_us[round];
	if (!target->answers || rtt_us < target->min_us)
		target->min_us = rtt_us;
	if (rtt_us > target->max_us)
		target->max_us = rtt_us;
	target->total_us += rtt_us;
	target->answers++;
	target->sent_us[round] = 0;
	survey->unanswered--;
}

static void listen_after_round(struct survey *survey, bool last)
{
	uint64_t now_us = tickrelay_now_us(), end_us = now_us + (last ? LINGER_US : INTERVAL_US);
	for (; now_us < end_us && (!last || survey->unanswered); now_us = tickrelay_now_us()) {
		poll(survey->sockets, survey->count, (int)((end_us - now_us) / US_PER_MS) + 1);
		for (unsigned i = 0; i < survey->count; i++)
			if (survey->sockets[i].revents)
				take_answer(survey, &survey->targets[i], survey->sockets[i].fd);
	}
}

static json_t *target_json(const struct target *target, unsigned sent)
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

static int report(const struct invocation *call, const struct survey *survey)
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

	for (unsigned i = 0; i < survey->count; i++) {
		json_array_append_new(relays, target_json(&survey->targets[i], survey->rounds));
		all_answered = all_answered && survey->targets[i].answers;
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
	static struct survey survey;
	static char own[ADDRESS_TEXT_BYTES];
	struct arguments *arguments = &call->arguments;
	uint32_t rounds = 5;
	struct error error;

	invocation_parse(call, (const struct flag[]){{"count", "N", "Pings to each (default 5)",
						      .number = &rounds, 1, PINGS_MAX},
						     {0}});
	const struct config *config = invocation_config(call);
	if (!arguments->operand_count) {
		struct address address = config_public_address(config);
		if (!address.port)
			return invocation_fail(
				call, "invalid_request",
				"no relay to ping; name one, or its settings with --config");
		address_format(&address, own);
	}
	for (; survey.count < max(arguments->operand_count, 1); survey.count++) {
		const char *name =
			arguments->operand_count ? arguments->operands[survey.count] : own;
		int descriptor = open_socket(name, (uint16_t)config->dataplane.udp_port, &error);
		if (descriptor < 0)
			return invocation_fail(call, "invalid_request", "%s: %s", name, error.text);
		survey.targets[survey.count].name = name;
		survey.sockets[survey.count] = (struct pollfd){.fd = descriptor, .events = POLLIN};
	}
	randombytes_buf(&survey.first_token, sizeof survey.first_token);
	while (survey.rounds < rounds) {
		send_round(&survey);
		listen_after_round(&survey, survey.rounds == rounds);
	}
	return report(call, &survey);
}
