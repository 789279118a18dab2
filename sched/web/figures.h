/* The gauges that several routes read. */
#pragma once

#include "db/survey.h"
#include "web/gauge.h"

extern struct gauge work_gauge;    /* struct survey; a reading each minute goes into the history */
extern struct gauge turnout_gauge; /* struct turnout */
