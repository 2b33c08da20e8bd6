#include "nic-config/plan.h"

#include <assert.h>
#include <signal.h>
#include <string.h>

#include "common/log.h"
#include "nic-config/record.h"

static bool is_among(const struct changes *changes, const struct change *change)
{
	return changes_find(changes, change->kind, change->target.chars);
}

static void add_step(struct change_plan *plan, const struct change *change, bool reverts)
{
	assert(plan->count < COUNT_OF(plan->steps));
	struct plan_step step = {
		.kind = change->kind,
		.target = change->target,
		.from = CHANGE_METHODS[change->kind].get(change->target.chars),
		.to = reverts ? change->before : change->after,
		.reverts = reverts,
	};
	/* A card that has been pulled needs nothing back. */
	bool of_port = step.kind == CHANGE_DRIVER || step.kind == CHANGE_OWNER;
	bool of_interface = step.kind >= CHANGE_MTU && step.kind <= CHANGE_LINK;
	bool gone = (of_port && !host_has(PCI_DEVICE, step.target.chars)) ||
		    (of_interface && !host_has(NET_INTERFACE, step.target.chars));
	if (!(reverts && gone) && strcmp(step.from.chars, step.to.chars) != 0)
		plan->steps[plan->count++] = step;
}

void plan_make(struct change_plan *plan, const struct changes *recorded,
	       const struct changes *wanted)
{
	plan->count = 0;
	for (unsigned i = recorded->count; i--;)
		if (!is_among(wanted, &recorded->list[i]))
			add_step(plan, &recorded->list[i], true);
	for (unsigned i = 0; i < wanted->count; i++)
		add_step(plan, &wanted->list[i], false);
}

/* Written before the first step, so that `revert` can clear up after a run that was killed. */
static bool record_both(const struct changes *recorded, const struct changes *wanted,
			struct error *error)
{
	static struct changes both;
	both = *recorded;
	for (unsigned i = 0; i < wanted->count && both.count < CHANGES_MAX; i++)
		if (!is_among(recorded, &wanted->list[i]))
			both.list[both.count++] = wanted->list[i];
	return record_save(&both, error);
}

/* The step that failed is undone too, since it may have got half-way. */
static bool undo(const struct change_plan *plan, unsigned begun)
{
	bool whole = true;
	while (begun--) {
		const struct plan_step *step = &plan->steps[begun];
		const struct change_method *method = &CHANGE_METHODS[step->kind];
		struct error error;
		if (strcmp(method->get(step->target.chars).chars, step->from.chars) == 0 ||
		    method->set(step->target.chars, step->from.chars, &error))
			continue;
		log_error("while undoing: %s", error.text);
		whole = false;
	}
	return whole;
}

static bool take_steps(const struct change_plan *plan, const struct changes *recorded,
		       const struct changes *wanted, struct error *error)
{
	bool going = true;
	unsigned begun = 0;
	while (going && begun < plan->count) {
		const struct plan_step *step = &plan->steps[begun++];
		going = CHANGE_METHODS[step->kind].set(step->target.chars, step->to.chars, error);
	}
	if (going && record_save(wanted, error))
		return true;
	struct error second;
	if (undo(plan, begun) && record_save(recorded, &second))
		return fail(error, "%s. The host is as it was", error->text);
	return fail(error, "%s. Not all could be undone: run `tickrelay-nic revert`", error->text);
}

bool plan_execute(const struct change_plan *plan, const struct changes *recorded,
		  const struct changes *wanted, struct error *error)
{
	/* Ctrl-C, or a terminal that closes, must not leave a port between drivers. */
	sigset_t all, earlier;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &earlier);
	bool done =
		record_both(recorded, wanted, error) && take_steps(plan, recorded, wanted, error);
	sigprocmask(SIG_SETMASK, &earlier, NULL);
	return done;
}
