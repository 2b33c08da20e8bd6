/* Which node serves a request: Redis decides, and the job is served here, passed on or refused. */
#pragma once

#include "control/api/job.h"

/* Each of these ends the caller's use of the job. */
void route_job(void *job); /* untyped, to serve as a callback too */

/* For a job whose room turned out to be elsewhere. */
void route_again(struct api_job *job);

/* For a create that no core of this node has space for. */
void route_elsewhere(struct api_job *job);
