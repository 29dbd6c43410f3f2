// Makes a job from the command line.
#pragma once

#include "engine/job/job.h"

// At rank 0: compiles the program, or reads the checkpoint. Prints what is wrong. Free the job in either case.
engine_status engine_job_load(engine_job *job, const engine_options *options);
// Prints what is wrong with --order-by, for answers of this arity.
engine_status engine_check_order(const engine_options *options, netfmt_signature signature);
