/* tickrelay-nic plan, apply, doctor, restore and revert: each makes a plan, and some follow it. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "nic-config/commands.h"
#include "nic-config/output.h"
#include "nic-config/plan.h"
#include "nic-config/record.h"
#include "nic-config/traffic.h"

#define DAEMONS "tickrelay-control", "tickrelay-dataplane"

static struct apply_job {
	struct text config_path;
	struct setup setup;
	bool whole_group, start;
	struct changes recorded, wanted;
	struct diagnostics diagnostics;
	struct change_plan plan;
} job = {.setup.user = SERVICE_USER};

/* Only `apply` takes the first. */
static const struct flag FLAGS[] = {
	{"start", NULL, "Then start the relay, now and at each boot", .on = &job.start},
	{"whole-group", NULL, "Also take idle ports of the same IOMMU group",
	 .on = &job.whole_group},
	{"user", "NAME", "Who runs the dataplane (default " SERVICE_USER ")",
	 .text = &job.setup.user},
	{0},
};

static bool examine(struct error *error)
{
	const char *path = job.config_path.chars;
	if (access(path, F_OK))
		return fail(error, "%s does not exist; `tickrelay-nic init` writes it", path);
	if (!config_load(&job.setup.config, path, CONFIG_FOR_CLI, error) ||
	    !record_load(&job.recorded, error) ||
	    !setup_find_ports(&job.setup, &job.recorded, job.whole_group, error))
		return false;
	check_ports(&job.setup, &job.diagnostics);
	check_machine(&job.setup, &job.diagnostics);
	setup_list_changes(&job.setup, &job.recorded, &job.wanted);
	plan_make(&job.plan, &job.recorded, &job.wanted);
	return true;
}

static bool report_diagnostics(struct error *error)
{
	output_diagnostics(&job.diagnostics);
	unsigned errors = job.diagnostics.errors;
	return !errors || fail(error, "%u %s in the way; nothing was changed", errors,
			       errors == 1 ? "problem is" : "problems are");
}

static void report_steps(void)
{
	static const struct column COLUMNS[] = {
		{"CHANGE", "change"}, {"OF", "of"}, {"FROM", "from"}, {"TO", "to"}, {0}};
	json_t *rows = json_array();
	for (const struct plan_step *step = job.plan.steps; step < job.plan.steps + job.plan.count;
	     step++)
		json_array_append_new(rows, json_pack("{ss so so so}", "change",
						      CHANGE_METHODS[step->kind].name, "of",
						      output_text(step->target.chars), "from",
						      output_text(step->from.chars), "to",
						      output_text(step->to.chars)));
	output_table("steps", COLUMNS, rows);
	if (!job.plan.count)
		output_line("Nothing to change.");
}

/* A dataplane keeps its run_dir locked. */
static bool relay_is_running(void)
{
	struct text path = host_path("%s", job.setup.config.node.run_dir);
	int folder = open(path.chars, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0)
		return false;
	bool locked = flock(folder, LOCK_SH | LOCK_NB) != 0;
	close(folder);
	return locked;
}

static bool execute_plan(struct error *error)
{
	/* What is given back comes first in a plan. */
	if (job.plan.count && job.plan.steps[0].reverts && relay_is_running())
		return fail(error, "the relay is running on what would be given back; first run "
				   "`systemctl stop tickrelay-dataplane`");
	if (!plan_execute(&job.plan, &job.recorded, &job.wanted, error))
		return false;
	report_steps();
	return true;
}

static bool while_locked(bool (*work)(struct error *error), struct error *error)
{
	int lock = record_lock(error);
	if (lock < 0)
		return false;
	bool done = work(error);
	close(lock);
	return done;
}

int show_plan(struct invocation *call)
{
	struct error error;
	job.config_path = command_parse(call, FLAGS + 1);
	bool applicable = examine(&error) && report_diagnostics(&error);
	if (applicable)
		report_steps();
	return output_finish(applicable, &error);
}

static bool diagnose(struct error *error)
{
	bool applicable = !job.diagnostics.errors;
	for (unsigned i = 0; applicable && i < job.plan.count; i++) {
		const struct plan_step *step = &job.plan.steps[i];
		diagnostics_add(&job.diagnostics, SEVERITY_ERROR, "not_applied",
				text_of("%s of %s: %s, where the settings need %s",
					CHANGE_METHODS[step->kind].name, step->target.chars,
					step->from.chars, step->to.chars),
				text_of("tickrelay-nic apply"));
	}
	if (!report_diagnostics(error))
		return fail(error, "the host is not ready for the relay");
	output_line("The host is ready for the relay.");
	return true;
}

int examine_host(struct invocation *call)
{
	struct error error;
	job.config_path = command_parse(call, FLAGS + 1);
	return output_finish(examine(&error) && diagnose(&error), &error);
}

static bool apply(struct error *error)
{
	return examine(error) && report_diagnostics(error) && execute_plan(error);
}

static bool start_relay(struct error *error)
{
	if (!host_run((const char *[]){"systemctl", "enable", "--quiet", "--now", DAEMONS, NULL},
		      error))
		return fail(error,
			    "the host is prepared, but %s; see `journalctl -u 'tickrelay-*'`",
			    error->text);
	output_line("The relay is running. `tickrelay status` shows it.");
	return true;
}

int apply_plan(struct invocation *call)
{
	struct error error;
	job.config_path = command_parse(call, FLAGS);
	bool done;
	if (job.start &&
	    (!host_is_real() || strcmp(job.config_path.chars, CONFIG_DEFAULT_PATH) != 0))
		done = fail(&error, "--start: the services read only " CONFIG_DEFAULT_PATH
				    "; leave out --config and --root");
	else /* The lock is released first, since starting the relay runs `restore`. */
		done = while_locked(apply, &error) && (!job.start || start_relay(&error));
	return output_finish(done, &error);
}

static bool is_idle(const char *name, struct text use, struct error *error)
{
	return !*use.chars ||
	       fail(error, "the host now uses %s: %s; free it, or run `tickrelay-nic revert`", name,
		    use.chars);
}

static bool is_same_idle_port(const struct change *change, struct error *error)
{
	struct pci_port port;
	if (!port_find(&port, change->target.chars, error))
		return false;
	bool macs_known = *port.mac.chars && strcmp(change->mac.chars, NONE) != 0;
	if (strcmp(port.ids.chars, change->ids.chars) != 0 ||
	    (macs_known && strcmp(port.mac.chars, change->mac.chars) != 0))
		return fail(error,
			    "%s is no longer the port that was applied (%s, MAC %s); check "
			    "`device` against `tickrelay-nic list`, and run `tickrelay-nic apply`",
			    port.address.chars, change->ids.chars, change->mac.chars);
	return is_idle(port.address.chars, port.use, error);
}

static bool is_same_idle_interface(const struct change *change, struct error *error)
{
	const char *name = change->target.chars;
	if (strcmp(host_read(NET_INTERFACE "/address", name).chars, change->mac.chars) != 0)
		return fail(error,
			    "%s is no longer the interface that was applied (MAC %s); check "
			    "`device`, and run `tickrelay-nic apply`",
			    name, change->mac.chars);
	return is_idle(name, traffic_through(name), error);
}

/* From the record and not the settings: early in a boot, the host's own port looks idle too. */
static bool restore(struct error *error)
{
	if (!record_load(&job.recorded, error))
		return false;
	for (const struct change *change = job.recorded.list;
	     change < job.recorded.list + job.recorded.count; change++)
		if ((change->kind == CHANGE_DRIVER && !is_same_idle_port(change, error)) ||
		    (change->kind == CHANGE_LINK && !is_same_idle_interface(change, error)))
			return false;
	job.wanted = job.recorded;
	plan_make(&job.plan, &job.recorded, &job.wanted);
	return execute_plan(error);
}

int restore_host(struct invocation *call)
{
	struct error error;
	job.config_path = command_parse(call, NULL);
	return output_finish(while_locked(restore, &error), &error);
}

/* The settings only say where to look for a running relay, so it works without them. */
static bool revert(struct error *error)
{
	config_load(&job.setup.config, job.config_path.chars, CONFIG_FOR_CLI, error);
	if (!record_load(&job.recorded, error))
		return false;
	plan_make(&job.plan, &job.recorded, &job.wanted);
	return execute_plan(error);
}

int revert_host(struct invocation *call)
{
	struct error error;
	job.config_path = command_parse(call, NULL);
	return output_finish(while_locked(revert, &error), &error);
}
