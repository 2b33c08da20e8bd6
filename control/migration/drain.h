/* Emptying this node: it takes no rooms, and hands over those that it has, a few at a time. */
#pragma once

#include "control/api/job.h"

struct drain *drain_new(struct node *node);

bool drain_is_on(const struct drain *drain);

/* At each HELLO. A drain outlives a restart of control, and ends with its dataplane. */
void drain_recall(struct drain *drain);

/* The ops. Each answers its job. */
void drain_run(struct api_job *job);
void undrain_run(struct api_job *job);
