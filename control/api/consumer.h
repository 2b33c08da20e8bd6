/* Reads requests from the fleet's stream and this node's inbox; a room gets one at a time. */
#pragma once

#include "control/api/job.h"

struct consumer *consumer_new(const struct api *api, const struct peer_rpc *rpc);

void consumer_allow(struct consumer *consumer, bool allowed);

/* After a session's end: the next starts with the requests that were taken but not answered. */
void consumer_rewind(struct consumer *consumer);

/* Frees a job that has ended, and starts the next one for its room. */
void consumer_retire(struct api_job *job);
