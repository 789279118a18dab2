#include "base/error.h"

#include <errno.h>

GQuark tender_error_quark(void)
{
    return g_quark_from_static_string("tender-error");
}

bool fail(GError **error, enum tender_error code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(TENDER_ERROR, (int)code, format, args));
    va_end(args);
    return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list args;

    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    return fail(error, ERROR_SYSTEM, "%s: %s", what, cause);
}

bool error_is(const GError *error, enum tender_error code)
{
    return g_error_matches(error, TENDER_ERROR, (int)code);
}
