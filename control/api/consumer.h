/* Takes requests from the fleet's stream and this node's inbox, and gives each room one at a time.
 */
#pragma once

#include "control/api/job.h"

struct intake *intake_new(struct node *node);

void intake_allow(struct intake *intake, bool allowed);

/* After a session's end: the next starts with the requests that were taken but not answered. */
void intake_rewind(struct intake *intake);

/* Frees a job that has ended, and starts the next one for its room. */
void intake_retire(struct intake *intake, struct job *job);
