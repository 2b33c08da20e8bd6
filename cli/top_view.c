#include "cli/top_view.h"

#include <math.h>
#include <stdarg.h>

#include "common/text.h"
#include "control/base/clock.h"
#include "control/base/memory.h"

#define PLAIN ""
#define BOLD "\033[1m"
#define HEADING "\033[7m"
#define GOOD "\033[1;32m"
#define BAD "\033[1;31m"
#define RESET "\033[m"

enum { LINE_BYTES = 1024, BAR_WIDTH = 10 };

struct top_view {
	FILE *out;
	bool styled;
};

/* All text goes through here, so none of it can steer the terminal. */
__attribute__((format(printf, 3, 4))) static void line(const struct top_view *view,
						       const char *style, const char *format, ...)
{
	char text[LINE_BYTES], shown[ESCAPE_GROWTH * LINE_BYTES];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	bool styled = view->styled && *style;
	fprintf(view->out, "%s%s%s\n", styled ? style : "", text_escape(shown, sizeof shown, text),
		styled ? RESET : "");
}

struct short_text {
	char text[24];
};

static struct short_text brief(double number)
{
	static const char *const PREFIXES[] = {"", "k", "M", "G", "T"};
	struct short_text figure;
	size_t prefix = 0;
	for (; number >= 999.5 && prefix + 1 < COUNT_OF(PREFIXES); prefix++)
		number /= 1000;
	format_into(figure.text, sizeof figure.text, "%.*f%s", prefix && number < 99.95, number,
		    PREFIXES[prefix]);
	return figure;
}

static double real_at(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static struct short_text brief_at(const json_t *object, const char *key)
{
	return brief(real_at(object, key));
}

static struct short_text bar(double fraction)
{
	struct short_text figure = {""};
	for (int i = 0; i < BAR_WIDTH; i++)
		figure.text[i] = i < lround(fraction * BAR_WIDTH) ? '|' : '.';
	return figure;
}

static void write_node(const struct top_view *view, const json_t *status)
{
	const json_t *redis = json_object_get(status, "redis");
	const char *problem = text_at(status, "problem");
	json_int_t uptime_s = number_at(status, "uptime_s");

	if (json_is_true(json_object_get(status, "stale")))
		line(view, BAD, "%s: %s   rooms, players and load unknown", text_at(status, "node"),
		     text_at(status, "state"));
	else
		line(view, *problem ? BAD : GOOD,
		     "%s: %s   up %lld:%02lld:%02lld   rooms %lld   players %lld   load %.0f%%",
		     text_at(status, "node"), text_at(status, "state"), uptime_s / 3600,
		     uptime_s / 60 % 60, uptime_s % 60, number_at(status, "rooms"),
		     number_at(status, "players"), 100 * real_at(status, "load"));
	if (*problem)
		line(view, BAD, "%s", problem);
	line(view, PLAIN, "Redis  %s: %s", text_at(redis, "url"),
	     json_is_true(json_object_get(redis, "connected")) ? "connected"
							       : text_at(redis, "error"));
}

static void write_device(const struct top_view *view, const json_t *status)
{
	const json_t *port = json_object_get(status, "port"), *nic = json_object_get(status, "nic");
	json_t *pools = json_object_get(status, "pools");
	char use[LINE_BYTES] = "";

	line(view, PLAIN, "Port   %s, link %s, steering %s, fan-out %s, checksums %s",
	     text_at(port, "driver"), text_at(port, "link"), text_at(port, "steering"),
	     text_at(port, "fan_out"), text_at(port, "checksums"));
	if (json_is_object(nic))
		line(view, PLAIN,
		     "NIC    missed %lld, no buffer %lld, rx errors %lld, tx errors %lld",
		     number_at(nic, "rx_missed"), number_at(nic, "rx_no_buffer"),
		     number_at(nic, "rx_errors"), number_at(nic, "tx_errors"));
	for (void *at = json_object_iter(pools); at; at = json_object_iter_next(pools, at)) {
		const json_t *pool = json_object_iter_value(at);
		size_t used = strlen(use);
		format_into(use + used, sizeof use - used, "%s%s %s of %s", used ? ", " : "",
			    json_object_iter_key(at), brief_at(pool, "in_use").text,
			    brief_at(pool, "size").text);
	}
	if (*use)
		line(view, PLAIN, "Pools  %s", use);
}

static void write_core(const struct top_view *view, const char *style, const char *name,
		       const json_t *core)
{
	double busy = real_at(core, "busy");
	if (json_is_null(json_object_get(core, "busy"))) {
		line(view, BAD, "%4s unknown", name);
		return;
	}
	line(view, style, "%4s %s %3.0f%% %6lld %8lld %7s %7s %7s %7s %11.2f", name, bar(busy).text,
	     100 * busy, number_at(core, "rooms"), number_at(core, "players"),
	     brief_at(core, "rx_pps").text, brief_at(core, "tx_pps").text,
	     brief_at(core, "rx_bps").text, brief_at(core, "tx_bps").text,
	     real_at(json_object_get(core, "recent_tick_lateness_us"), "p99") / MS_PER_S);
}

static void write_cores(const struct top_view *view, const json_t *status)
{
	const json_t *cores = json_object_get(status, "cores");
	fputc('\n', view->out);
	line(view, HEADING, "%4s %-15s %6s %8s %7s %7s %7s %7s %11s", "CORE", "BUSY", "ROOMS",
	     "PLAYERS", "RX PPS", "TX PPS", "RX BPS", "TX BPS", "LATE P99 MS");
	for (size_t i = 0; i < json_array_size(cores); i++) {
		const json_t *core = json_array_get(cores, i);
		struct short_text name;
		format_into(name.text, sizeof name.text, "%lld", number_at(core, "core"));
		write_core(view, PLAIN, name.text, core);
	}
	if (json_array_size(cores) > 1)
		write_core(view, BOLD, "all", json_object_get(status, "totals"));
}

static json_t *drops_of(const struct top_sample *sample)
{
	return json_object_get(json_object_get(sample->status, "totals"), "drops");
}

static bool is_live(const struct top_sample *sample)
{
	return sample->status && !json_is_true(json_object_get(sample->status, "stale"));
}

static void write_drops(const struct top_view *view, const struct top_sample *now,
			const struct top_sample *before)
{
	json_t *drops = drops_of(now);
	double elapsed_s = fmax((double)(now->taken_ms - before->taken_ms), 1) / MS_PER_S;
	unsigned shown = 0;
	bool has_rates = is_live(now) && is_live(before);

	for (void *at = json_object_iter(drops); at; at = json_object_iter_next(drops, at)) {
		const char *reason = json_object_iter_key(at);
		double count = real_at(drops, reason);
		double added = fmax(count - real_at(drops_of(before), reason), 0);
		if (count == 0)
			continue;
		if (!shown++) {
			fputc('\n', view->out);
			line(view, HEADING, "%-20s %15s %15s%28s", "DROPPED AS", "PACKETS",
			     "A SECOND", "");
		}
		line(view, has_rates && added > 0 ? BAD : PLAIN, "%-20s %15.0f %15s", reason, count,
		     has_rates ? brief(ceil(added / elapsed_s)).text : "-");
	}
}

/* The name comes last, where its width and direction disturb no column. */
static void write_rooms(const struct top_view *view, const json_t *page)
{
	const json_t *rooms = json_object_get(page, "rooms");
	json_int_t now_ms = number_at(page, "unix_ms");

	if (!json_array_size(rooms))
		return;
	fputc('\n', view->out);
	line(view, HEADING, "%-8s %-8s %5s %4s %8s  %-41s", "MODE", "STATE", "QUEUE", "HZ", "AGE",
	     "ROOM");
	for (size_t i = 0; i < json_array_size(rooms); i++) {
		const json_t *room = json_array_get(rooms, i);
		json_int_t created_ms = number_at(room, "created_unix_ms");
		json_int_t age_s = now_ms > created_ms ? (now_ms - created_ms) / MS_PER_S : 0;
		line(view, PLAIN, "%-8s %-8s %5lld %4lld %5lld:%02lld  %s", text_at(room, "mode"),
		     text_at(room, "state"), number_at(room, "queue"), number_at(room, "tick_hz"),
		     age_s / 60, age_s % 60, text_at(room, "room"));
	}
	json_int_t more = number_at(page, "total") - (json_int_t)json_array_size(rooms);
	if (more > 0)
		line(view, PLAIN, "and %lld more", more);
}

void top_view_write(FILE *out, const struct top_sample *now, const struct top_sample *before,
		    bool styled)
{
	const struct top_view view = {out, styled};
	if (!now->status) {
		line(&view, BAD, "The relay does not answer. Trying again; q quits.");
		line(&view, PLAIN, "%s", now->error.text);
		return;
	}
	write_node(&view, now->status);
	if (!json_is_object(json_object_get(now->status, "port")))
		return;
	if (is_live(now))
		write_device(&view, now->status);
	write_cores(&view, now->status);
	write_drops(&view, now, before);
	if (!is_live(now))
		return;
	if (now->rooms) {
		write_rooms(&view, now->rooms);
	} else {
		fputc('\n', out);
		line(&view, PLAIN, "%s", now->error.text);
	}
}
