/* What an import tells the admin: a line for each kind of thing, with a count and examples. */
#pragma once

#include "tools/cli/cli.h"

enum note_kind {
    NOTE_CARRIED,
    NOTE_CHANGED, /* carried, but not exactly as it was */
    NOTE_LEFT,    /* Tender has no place for it */
    NOTE_LOST,    /* should have been carried and cannot be, which needs the admin's consent */
    NOTE_TO_DO,
    NOTE_KINDS,
};

/* The report is a JSON object with an array for each kind. */
json_t *report_new(void);

/* Adds to the count of the line with this text. A count of 0 makes no line. */
void report_count(json_t *report, enum note_kind kind, const char *what, int64_t count);

/* Counts one, and names it. Up to REPORT_MAX_NAMES are kept for a line. */
#define REPORT_MAX_NAMES 1000
void report_name(json_t *report, enum note_kind kind, const char *what, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Notes as left those of `total` things that are not counted as carried or lost under this name. */
void report_rest(json_t *report, const char *what, int64_t total, const char *name);

bool report_has(const json_t *report, enum note_kind kind);

/* For output_with. */
void report_show(const json_t *report);
