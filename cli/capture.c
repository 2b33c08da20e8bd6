/* tickrelay capture */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "protocol/capture.h"

enum { LINKTYPE_RAW_IP = 101, DATAPLANE_TIMEOUT_S = 10 };

struct pcap_head {
	uint32_t magic;
	uint16_t major, minor;
	uint32_t unused[2], size_limit, link_type;
};

struct pcap_record {
	uint32_t unix_s, us, size, size_on_wire;
};

struct capture_client {
	const char *room, *path;
	uint32_t packets_max, bytes_max, seconds;
	int dataplane, signals, file;
	uint64_t packets, bytes, skipped;
	const char *ended_by;
	bool failed;
	int write_error;
};

static bool end_by(struct capture_client *capture, const char *cause)
{
	capture->ended_by = cause;
	return false;
}

static bool receive(struct capture_client *capture, void *data, size_t size)
{
	struct pollfd watched[] = {{capture->signals, POLLIN, 0}, {capture->dataplane, POLLIN, 0}};
	int ready = poll(watched, COUNT_OF(watched),
			 (int)(capture->seconds + DATAPLANE_TIMEOUT_S) * MS_PER_S);
	if (watched[0].revents)
		return end_by(capture, "interrupt");
	ssize_t got = 0;
	/* A stop and a continue cut even MSG_WAITALL short. */
	for (size_t have = 0; ready > 0 && have < size; have += (size_t)got)
		if ((got = recv(capture->dataplane, (uint8_t *)data + have, size - have, 0)) <= 0)
			break;
	capture->failed = got <= 0;
	return !capture->failed || end_by(capture, "dataplane");
}

/* After a failure the file is cut back to whole records, so that it can still be read. */
static bool store(struct capture_client *capture, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(capture->file, (const uint8_t *)data + done, size - done);
		if (written < 0 && errno == EPIPE)
			return end_by(capture, "reader");
		if (written < 0) {
			capture->write_error = errno;
			if (capture->file != STDOUT_FILENO &&
			    ftruncate(capture->file, (off_t)capture->bytes))
				capture->write_error = errno;
			return false;
		}
		done += (size_t)written;
	}
	capture->bytes += size;
	return true;
}

static bool copy_packet(struct capture_client *capture)
{
	struct capture_item item;
	struct {
		struct pcap_record head;
		uint8_t packet[CAPTURE_PACKET_BYTES_MAX];
	} record;
	if (capture->packets == capture->packets_max)
		return end_by(capture, "packets");
	if (!receive(capture, &item, sizeof item))
		return false;
	capture->skipped = item.skipped;
	if (item.kind != CAPTURE_PACKET || item.size > sizeof record.packet)
		return end_by(capture, item.kind == CAPTURE_TIME_UP ? "seconds" : "room");
	size_t size = sizeof record.head + item.size;
	if (capture->bytes + size > capture->bytes_max)
		return end_by(capture, "bytes");

	record.head = (struct pcap_record){(uint32_t)(item.unix_us / US_PER_S),
					   item.unix_us % US_PER_S, item.size, item.size};
	if (!receive(capture, record.packet, item.size) || !store(capture, &record, size))
		return false;
	capture->packets++;
	return true;
}

static int connect_to_dataplane(const struct invocation *call, struct capture_client *capture)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	format_into(address.sun_path, sizeof address.sun_path, "%s/%s",
		    invocation_config(call)->node.run_dir, CAPTURE_SOCKET_NAME);
	capture->dataplane = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (capture->dataplane >= 0 &&
	    connect(capture->dataplane, (struct sockaddr *)&address, sizeof address) == 0)
		return EXIT_SUCCESS;
	bool denied = errno == EACCES;
	return invocation_fail(call, denied ? "forbidden" : "unavailable", "%s: %s; %s",
			       address.sun_path, strerror(errno),
			       denied ? "run this as root, or in the group that owns run_dir"
				      : "run this on the room's node, with that node's --config");
}

static int request_start(const struct invocation *call, struct capture_client *capture)
{
	static const struct {
		const char *code, *message;
	} REFUSALS[CAPTURE_KIND_COUNT] = {
		[CAPTURE_NO_ROOM] =
			{"not_found",
			 "is not open on this node; `tickrelay room list` names each room's node"},
		[CAPTURE_BUSY] = {"busy",
				  "another capture is running on this node; wait for its end"},
		[CAPTURE_NO_MEMORY] = {"unavailable",
				       "the dataplane has no memory for a capture; free some"},
		[CAPTURE_BAD_REQUEST] = {"unavailable",
					 "the dataplane is of another release; restart it"},
	};
	struct capture_request request;
	memset(&request, 0, sizeof request);
	request.version = CAPTURE_VERSION;
	request.seconds = capture->seconds;
	format_into(request.room, sizeof request.room, "%s", capture->room);
	/* A dataplane that has hung up already has left its reason. */
	send(capture->dataplane, &request, sizeof request, MSG_NOSIGNAL);

	struct capture_item item;
	if (!receive(capture, &item, sizeof item))
		return invocation_fail(call, "unavailable",
				       "the dataplane gave no answer; see its log");
	if (item.kind == CAPTURE_STARTED)
		return EXIT_SUCCESS;
	uint32_t kind = item.kind < CAPTURE_KIND_COUNT && REFUSALS[item.kind].code
				? item.kind
				: CAPTURE_BAD_REQUEST;
	return invocation_fail(call, REFUSALS[kind].code, "room \"%s\": %s", capture->room,
			       REFUSALS[kind].message);
}

/* Only its owner may read it, since it holds players' addresses and inputs. */
static int open_file(const struct invocation *call, struct capture_client *capture)
{
	static char dated[64];
	if (!capture->path) {
		struct tm utc;
		strftime(dated, sizeof dated, "tickrelay-%Y%m%d-%H%M%S.pcap",
			 gmtime_r(&(time_t){time(NULL)}, &utc));
		capture->path = dated;
	}
	capture->file =
		strcmp(capture->path, "-") == 0
			? STDOUT_FILENO
			: open(capture->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (capture->file >= 0)
		return EXIT_SUCCESS;
	return invocation_fail(call, errno == EEXIST ? "exists" : "cannot_write",
			       "%s: %s; name another file with --output", capture->path,
			       strerror(errno));
}

/* The signals are read between records, so that none is left half written. */
static int catch_signals(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static int report(const struct invocation *call, const struct capture_client *capture)
{
	static const struct column FACTS[] = {{"File", "file"},         {"Packets", "packets"},
					      {"Bytes", "bytes"},       {"Skipped", "skipped"},
					      {"Ended by", "ended_by"}, {0}};
	if (capture->write_error || capture->failed)
		return invocation_fail(
			call, capture->failed ? "unavailable" : "cannot_write",
			"%s: cut short, but its %llu packets are good: %s", capture->path,
			(unsigned long long)capture->packets,
			capture->failed ? "the dataplane stopped, or gave up on a reader this slow"
					: strerror(capture->write_error));
	if (capture->file == STDOUT_FILENO) {
		fprintf(stderr, "%llu packets, %llu skipped; ended by %s\n",
			(unsigned long long)capture->packets, (unsigned long long)capture->skipped,
			capture->ended_by);
		return EXIT_SUCCESS;
	}
	json_t *reply = json_pack("{sb}", "ok", true);
	put_text(reply, "file", capture->path);
	put_number(reply, "packets", capture->packets);
	put_number(reply, "bytes", capture->bytes);
	put_number(reply, "skipped", capture->skipped);
	put_text(reply, "ended_by", capture->ended_by);
	if (call->json)
		print_json(reply);
	else
		print_facts(FACTS, reply);
	json_decref(reply);
	return EXIT_SUCCESS;
}

static bool parse(struct invocation *call, struct capture_client *capture)
{
	const struct flag flags[] = {
		{"room", "ROOM", "The room, which must be on this node", .text = &capture->room},
		{"output", "FILE", "A new file, or - for a pipe (default tickrelay-TIME.pcap)",
		 .text = &capture->path},
		{"packets", "N", "Stop after so many packets (default 100000)",
		 .number = &capture->packets_max, 1, UINT32_MAX},
		{"bytes", "N", "Keep the file within this size (default 100000000)",
		 .number = &capture->bytes_max, sizeof(struct pcap_head), UINT32_MAX},
		{"seconds", "N", "Stop after this long (default 10)", .number = &capture->seconds,
		 1, CAPTURE_SECONDS_MAX},
		{0},
	};
	invocation_parse(call, flags);
	const char *mistake = NULL;
	if (!capture->room || strlen(capture->room) > NAME_BYTES_MAX)
		mistake = "--room: name a room; `tickrelay room list` lists them";
	else if (capture->path && strcmp(capture->path, "-") == 0 &&
		 (call->json || isatty(STDOUT_FILENO)))
		mistake = "--output -: needs standard output to itself; pipe it, without --json";
	if (mistake)
		invocation_fail(call, "invalid_request", "%s", mistake);
	return !mistake;
}

int capture_room(struct invocation *call)
{
	static const struct pcap_head HEAD = {0xa1b2c3d4,     2, 4, {0}, CAPTURE_PACKET_BYTES_MAX,
					      LINKTYPE_RAW_IP};
	struct capture_client capture = {
		.packets_max = 100000, .bytes_max = 100000000, .seconds = 10, .signals = -1};
	if (!parse(call, &capture))
		return EXIT_USAGE;
	if (connect_to_dataplane(call, &capture) || request_start(call, &capture))
		return EXIT_FAILURE;
	capture.signals = catch_signals();
	if (open_file(call, &capture))
		return EXIT_FAILURE;
	for (bool more = store(&capture, &HEAD, sizeof HEAD); more;)
		more = copy_packet(&capture);
	close(capture.dataplane);
	return report(call, &capture);
}
