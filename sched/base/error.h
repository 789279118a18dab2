/* The one error domain. A message names the cause and, where it can, what to do next. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TENDER_ERROR (tender_error_quark())
GQuark tender_error_quark(void);

enum tender_error {
    ERROR_INPUT,       /* what a client or an admin gave us is wrong */
    ERROR_SYSTEM,      /* the operating system or a library refused */
    ERROR_DB,          /* the database refused a statement */
    ERROR_DB_DOWN,     /* no connection; a commit under way may or may not have happened */
    ERROR_DB_BUSY,     /* a deadlock or a lock time-out: roll back and try again */
    ERROR_DB_CONFLICT, /* a duplicate key, or rows that are no longer as they were read */
};

/* Both set error and return false. The second appends the text of errno. */
bool fail(GError **error, enum tender_error code, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool error_is(const GError *error, enum tender_error code);
