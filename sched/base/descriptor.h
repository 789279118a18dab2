/* A file descriptor that is closed at the end of its scope: g_auto(Descriptor) file = open(...); */
#pragma once

#include <glib.h>
#include <unistd.h>

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

/* As a format: a name for whatever a descriptor is open on, for as long as it stays open. */
#define DESCRIPTOR_PATH "/proc/self/fd/%d"

/* That name, which the caller frees. A socket's path holds only 107 bytes, and this one is short
 * however deep its folder lies. */
static inline char *descriptor_path(int descriptor)
{
    return g_strdup_printf(DESCRIPTOR_PATH, descriptor);
}
