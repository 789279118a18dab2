/* Running an admin's validator or assimilator. */
#pragma once

#include "base/error.h"

/* A validator's "no". It is not 1, with which most languages answer an uncaught exception. */
#define PROGRAM_SAYS_NO 10

/* Runs argv, with no shell, in a process group of its own, which is killed when the program ends,
 * its time is up or the service stops or dies. If it exits with 0, or with PROGRAM_SAYS_NO where
 * agreed_r is given, that is its answer. Anything else is an error that quotes the end of its
 * output. */
bool program_run(const char *const *argv, double limit_seconds, bool *agreed_r, GError **error);
