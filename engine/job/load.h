// Makes a job from the command line.
#pragma once

#include "engine/job/job.h"

// At rank 0: compiles the program, or reads the checkpoint. Prints what is wrong. Free the job in either case.
engine_status engine_job_load(engine_job *job, const engine_options *options);
