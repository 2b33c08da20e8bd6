/* tickrelay dev: a whole fleet for one developer, until Ctrl-C. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/dev/process.h"
#include "cli/dev/settings.h"
#include "cli/http_client.h"
#include "cli/output.h"
#include "common/gateway_state.h"
#include "common/lines.h"
#include "common/text.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "protocol/ticket.h"

/* Its value is a node's index. */
#define CRASH_SIGNAL SIGRTMIN

enum { POLL_MS = 20, START_MS = 30000, DOWN_MS = 5000, CLOSE_WAIT_MS = 50 };
enum { DATAPLANE, GATEWAY, CONTROL, PART_COUNT };

static const char *const PART_NAMES[PART_COUNT] = {"dataplane", "gateway", "control"};

struct dev_node {
	const struct config *config;
	enum { NODE_DOWN, NODE_MAKING_CERTIFICATE, NODE_STARTING, NODE_READY } state;
	uint64_t due_ms; /* to start, or to be ready */
	struct process parts[PART_COUNT];
};

struct dev {
	const struct invocation *call;
	struct dev_options options;
	struct dev_settings settings;
	struct event_base *loop;
	struct process redis;
	struct dev_node nodes[DEV_NODES_MAX];
	bool is_announced;
	int status;
};

static json_t *describe_node(const struct config *config)
{
	struct address relay = config_public_address(config);
	char address[ADDRESS_TEXT_BYTES];
	json_t *node = json_object();
	put_text(node, "node", config->node.name);
	put_text(node, "relay", address_format(&relay, address));
	put_text(node, "gateway", config->gateway.public_url);
	put(node, "dashboard",
	    json_sprintf("http://%s/", address_format(&config->status.listen, address)));
	put_text(node, "settings", config->path);
	return node;
}

static void announce(struct dev *dev)
{
	static const struct column NODES[] = {{"NODE", "node"},
					      {"RELAY (UDP)", "relay"},
					      {"GATEWAY", "gateway"},
					      {"DASHBOARD", "dashboard"},
					      {0}};
	static const struct column FACTS[] = {
		{"Redis", "redis"}, {"Logs", "logs"}, {"Replays", "data"}, {0}};
	const struct impairment *impairment = &dev->options.impairment;
	json_t *fleet = json_pack("{sb}", "ok", true), *nodes = json_array();

	for (unsigned i = 0; i < dev->options.node_count; i++)
		json_array_append_new(nodes, describe_node(dev->nodes[i].config));
	put(fleet, "nodes", nodes);
	put_text(fleet, "redis", dev->settings.redis_url);
	put_text(fleet, "logs", dev_path("%s", "").text);
	put_text(fleet, "data", dev->options.data_dir ?: dev_path("%s", "").text);
	if (dev->call->json) {
		print_json(fleet);
	} else {
		print_table(NODES, nodes);
		putchar('\n');
		print_facts(FACTS, fleet);
		if (impairs(impairment))
			print_line("Links get %u ms more round trip, and each way up to %u ms of "
				   "jitter and %u%% loss.",
				   impairment->lag_ms, impairment->jitter_ms,
				   impairment->loss_percent);
		puts("\nReady, until Ctrl-C. Try: tickrelay room create m1 ann bob");
		if (config_is_installed())
			print_line("This machine also has a relay of its own, so add --config %s "
				   "to commands.",
				   dev_settings_path().text);
	}
	fflush(stdout);
	json_decref(fleet);
}

static void give_up(struct dev *dev, const struct process *process, const char *name,
		    const char *what)
{
	process_print_log(process);
	dev->status =
		invocation_fail(dev->call, "unavailable", "%s %s; its log is above", name, what);
	event_base_loopbreak(dev->loop);
}

static void crash(struct dev_node *node)
{
	for (unsigned part = 0; part < PART_COUNT; part++)
		process_stop(&node->parts[part], SIGKILL);
	node->state = NODE_DOWN;
	node->due_ms = monotonic_ms() + DOWN_MS;
	fprintf(stderr, "%s has crashed, and starts again in %d s.\n", node->config->node.name,
		DOWN_MS / MS_PER_S);
}

static void start_part(struct dev_node *node, unsigned part)
{
	process_start_part(&node->parts[part], PART_NAMES[part], node->config->node.name);
}

static bool is_ready(const struct dev_node *node)
{
	json_t *status = http_fetch_json(node->config, "/status", &(struct error){0});
	bool ready = strcmp(text_at(status, "state"), "ready") == 0;
	json_decref(status);
	return ready;
}

/* Control starts last, so that its first tickets have the hashes of the gateway's certificates. */
static void advance(struct dev *dev, struct dev_node *node)
{
	struct gateway_hints hints;
	if (node->state == NODE_DOWN && monotonic_ms() >= node->due_ms) {
		start_part(node, DATAPLANE);
		start_part(node, GATEWAY);
		node->state = NODE_MAKING_CERTIFICATE;
		node->due_ms = monotonic_ms() + START_MS;
	} else if (node->state == NODE_MAKING_CERTIFICATE &&
		   gateway_state_read_hashes(node->config, hints.hashes)) {
		start_part(node, CONTROL);
		node->state = NODE_STARTING;
	} else if (node->state == NODE_STARTING && is_ready(node)) {
		node->state = NODE_READY;
		if (dev->is_announced)
			fprintf(stderr, "%s is back.\n", node->config->node.name);
	} else if (node->state != NODE_READY && monotonic_ms() >= node->due_ms) {
		unsigned part = node->state == NODE_STARTING ? CONTROL : GATEWAY;
		give_up(dev, &node->parts[part], PART_NAMES[part], "does not get ready");
	}
}

/* A part that the developer kills takes its node along. Any other end is a failure. */
static void check_parts(struct dev *dev, struct dev_node *node)
{
	int status;
	for (unsigned part = 0; part < PART_COUNT && !dev->status; part++) {
		if (!process_has_ended(&node->parts[part], &status))
			continue;
		if (dev->is_announced &&
		    (!status || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)))
			crash(node);
		else
			give_up(dev, &node->parts[part], PART_NAMES[part], "has stopped");
	}
}

static void supervise(void *context)
{
	struct dev *dev = context;
	bool all_ready = true;
	if (process_has_ended(&dev->redis, NULL))
		give_up(dev, &dev->redis, "redis-server", "has stopped");
	for (struct dev_node *node = dev->nodes; node < dev->nodes + dev->options.node_count;
	     node++) {
		check_parts(dev, node);
		if (!dev->status)
			advance(dev, node);
		all_ready &= node->state == NODE_READY;
	}
	if (all_ready && !dev->is_announced)
		announce(dev);
	dev->is_announced |= all_ready;
}

static void on_signal(evutil_socket_t descriptor, short what, void *context)
{
	struct dev *dev = context;
	struct signalfd_siginfo caught;
	(void)what;
	if (read(descriptor, &caught, sizeof caught) != sizeof caught)
		return;
	if ((int)caught.ssi_signo != CRASH_SIGNAL)
		event_base_loopbreak(dev->loop);
	else if ((unsigned)caught.ssi_int < dev->options.node_count)
		crash(&dev->nodes[caught.ssi_int]);
}

static void catch_signals(struct dev *dev)
{
	const int NUMBERS[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, CRASH_SIGNAL};
	sigset_t signals;
	sigemptyset(&signals);
	for (size_t i = 0; i < COUNT_OF(NUMBERS); i++)
		sigaddset(&signals, NUMBERS[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	int descriptor = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	event_add(must(event_new(dev->loop, descriptor, EV_READ | EV_PERSIST, on_signal, dev)),
		  NULL);
}

static bool start(struct dev *dev, struct error *error)
{
	if (!dev_settings_write(&dev->settings, &dev->options, error))
		return false;
	for (unsigned i = 0; i < dev->options.node_count; i++) {
		const struct config *config = dev->nodes[i].config = &dev->settings.nodes[i].config;
		struct address relay = address_from_ipv4(config->dataplane.address.ip,
							 (uint16_t)config->dataplane.udp_port);
		if (impairs(&dev->options.impairment) &&
		    !impairment_start(dev->loop, &dev->options.impairment,
				      config_public_address(config), relay, error))
			return false;
	}
	struct dev_path settings = dev_path("redis.conf");
	process_start(&dev->redis, (const char *[]){"redis-server", settings.text, NULL},
		      dev_path("redis.log"));
	timer_repeat(dev->loop, POLL_MS, supervise, dev);
	return true;
}

/* The gateways and the proxies stay until the players have been told. */
static void stop(struct dev *dev)
{
	const struct impairment *impairment = &dev->options.impairment;
	unsigned count = dev->options.node_count;
	uint32_t wait_ms = CLOSE_WAIT_MS + impairment->lag_ms / 2 + impairment->jitter_ms;

	dev->options.node_count = 0; /* so that none is started again */
	dev->is_announced = true;
	for (unsigned i = 0; i < count; i++)
		process_stop(&dev->nodes[i].parts[DATAPLANE], SIGTERM);
	event_base_loopexit(dev->loop, &(struct timeval){wait_ms / MS_PER_S,
							 (long)(wait_ms % MS_PER_S) * US_PER_MS});
	event_base_dispatch(dev->loop);
	for (unsigned i = 0; i < count; i++)
		for (unsigned part = GATEWAY; part < PART_COUNT; part++)
			process_stop(&dev->nodes[i].parts[part], SIGTERM);
	process_stop(&dev->redis, SIGTERM);
}

static int run(struct dev *dev)
{
	struct dev_options *options = &dev->options;
	const char *data_dir = options->data_dir;
	struct error error;

	if (options->tap &&
	    (options->node_count > 1 || options->lan || impairs(&options->impairment)))
		return invocation_fail(dev->call, "invalid_request",
				       "--tap: is for one node, without --lan or impaired links");
	if (data_dir && ((mkdir(data_dir, S_IRWXU) != 0 && errno != EEXIST) ||
			 !(options->data_dir = realpath(data_dir, NULL))))
		return invocation_fail(dev->call, "cannot_write", "--data-dir: %s: %s", data_dir,
				       strerror(errno));
	struct event_config *precise = must(event_config_new());
	event_config_set_flag(precise, EVENT_BASE_FLAG_PRECISE_TIMER);
	dev->loop = must(event_base_new_with_config(precise));
	event_config_free(precise);
	catch_signals(dev);
	if (!dev_folder_claim(&error))
		return invocation_fail(dev->call, "unavailable", "%s", error.text);
	if (start(dev, &error))
		event_base_dispatch(dev->loop);
	else
		dev->status = invocation_fail(dev->call, "unavailable", "%s", error.text);
	stop(dev);
	dev_folder_remove();
	return dev->status;
}

static int print_url(const struct invocation *call)
{
	char url[CONFIG_TEXT_BYTES + 1];
	struct error error;
	if (!text_file_read(url, CONFIG_TEXT_BYTES, dev_path(DEV_REDIS_URL_FILE).text, &error))
		return invocation_fail(call, "unavailable", "%s", error.text);
	json_t *reply = json_pack("{sbss}", "ok", true, "redis", text_trim(url));
	if (call->json)
		print_json(reply);
	else
		puts(text_at(reply, "redis"));
	json_decref(reply);
	return EXIT_SUCCESS;
}

static int ask_to_crash(const struct invocation *call, pid_t holder, const char *node)
{
	for (int i = 0; i < DEV_NODES_MAX; i++) {
		struct dev_path folder = dev_path("relay-%d", i + 1);
		if (strcmp(folder.text, dev_path("%s", node).text) != 0 ||
		    access(folder.text, F_OK) != 0)
			continue;
		if (sigqueue(holder, CRASH_SIGNAL, (union sigval){.sival_int = i}) != 0)
			return invocation_fail(call, "unavailable", "process %d: %s", holder,
					       strerror(errno));
		if (call->json)
			puts("{\"ok\":true}");
		return EXIT_SUCCESS;
	}
	return invocation_fail(call, "not_found", "%s: no such node; `tickrelay nodes` lists them",
			       node);
}

int run_dev(struct invocation *call)
{
	static struct dev dev = {.options.node_count = 1};
	struct dev_options *options = &dev.options;
	const struct flag flags[] = {
		{"nodes", "N", "Nodes in the fleet (default 1)", .number = &options->node_count,
		 .min = 1, .max = DEV_NODES_MAX},
		{"lan", NULL, "Let in players from the local network", .on = &options->lan},
		{"lag-ms", "N", "Add this to players' round trips",
		 .number = &options->impairment.lag_ms, .max = 5000},
		{"jitter-ms", "N", "Delay each datagram by up to this much more",
		 .number = &options->impairment.jitter_ms, .max = 1000},
		{"loss", "PERCENT", "Drop this share of datagrams, each way",
		 .number = &options->impairment.loss_percent, .max = 90},
		{"data-dir", "FOLDER", "Keep replays and desync logs there",
		 .text = &options->data_dir},
		{"gateway-port", "N", "The first node's gateway port",
		 .number = &options->gateway_port, .min = 1, .max = UINT16_MAX},
		{"status-port", "N", "The first node's dashboard port",
		 .number = &options->status_port, .min = 1, .max = UINT16_MAX},
		{"tap", "NAME", "Run DPDK on a new tap, at 198.18.0.2; needs root",
		 .text = &options->tap},
		{0},
	};
	invocation_parse(call, flags);
	dev.call = call;
	char **words = call->arguments.operands;
	unsigned count = call->arguments.operand_count;

	if (call->arguments.config)
		return invocation_fail(call, "invalid_request",
				       "--config: it makes its own settings; leave this out");
	if (!count)
		return run(&dev);
	if (strcmp(words[0], count == 1 ? "url" : "crash") != 0) {
		invocation_fail(call, "invalid_request",
				"%s: give nothing, \"url\" or \"crash NODE\"", words[0]);
		return EXIT_USAGE;
	}
	pid_t holder = dev_folder_holder();
	if (!holder)
		return invocation_fail(call, "unavailable",
				       "is not running; start it in another terminal");
	return count == 1 ? print_url(call) : ask_to_crash(call, holder, words[1]);
}
