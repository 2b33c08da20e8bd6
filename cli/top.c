/* tickrelay top */
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/http_client.h"
#include "cli/output.h"
#include "cli/top_terminal.h"
#include "cli/top_view.h"
#include "control/base/clock.h"
#include "control/base/memory.h"

struct top {
	const struct config *config;
	uint32_t interval_ms, count; /* a count of 0 has no end */
	struct top_sample now, before;
};

static void free_sample(struct top_sample *sample)
{
	json_decref(sample->status);
	json_decref(sample->rooms);
}

static bool take_sample(struct top *top)
{
	struct top_sample *now = &top->now;
	free_sample(&top->before);
	top->before = *now;
	now->status = http_fetch_json(top->config, "/status", &now->error);
	now->taken_ms = monotonic_ms();
	now->rooms =
		now->status ? http_fetch_json(top->config, "/rooms?limit=100", &now->error) : NULL;
	return now->status;
}

static void draw(const struct top *top)
{
	const char *no_color = getenv("NO_COLOR");
	char *text;
	size_t size;
	FILE *screen = must(open_memstream(&text, &size));
	top_view_write(screen, &top->now, &top->before, !no_color || !*no_color);
	fclose(screen);
	terminal_show(text);
	free(text);
}

/* Outlasts a restart of the relay, which is when people watch. */
static void show_live(struct top *top)
{
	terminal_enter();
	draw(top);
	for (uint32_t shown = 1; terminal_wait(top->interval_ms) && shown != top->count; shown++) {
		take_sample(top);
		draw(top);
	}
	terminal_leave();
}

static bool print_samples(struct top *top, bool json)
{
	for (uint32_t shown = 1;; shown++) {
		if (json)
			print_json(top->now.status);
		else
			top_view_write(stdout, &top->now, &top->before, false);
		if (shown >= top->count || fflush(stdout) != 0)
			return true;
		usleep(top->interval_ms * MS_PER_S);
		if (!take_sample(top))
			return false;
		if (!json)
			putchar('\n');
	}
}

static bool has_screen(void)
{
	const char *kind = getenv("TERM");
	return isatty(STDOUT_FILENO) && kind && strcmp(kind, "dumb") != 0;
}

int run_top(struct invocation *call)
{
	struct top top = {.interval_ms = MS_PER_S};
	const struct flag flags[] = {
		{"interval-ms", "MS", "Time between updates (default: 1000)",
		 .number = &top.interval_ms, .min = 100, .max = 3600 * MS_PER_S},
		{"count", "N", "Stop after N updates (default: at q, or 1 without a terminal)",
		 .number = &top.count, .min = 1, .max = UINT32_MAX},
		{0},
	};
	invocation_parse(call, flags);
	top.config = invocation_config(call);

	bool answered = take_sample(&top);
	if (answered && has_screen() && !call->json)
		show_live(&top);
	else if (answered)
		answered = print_samples(&top, call->json);
	free_sample(&top.now);
	free_sample(&top.before);
	return answered ? EXIT_SUCCESS
			: invocation_fail(call, "unavailable", "%s", top.now.error.text);
}
