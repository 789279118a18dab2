/* A file descriptor that is closed at the end of its scope: g_auto(Descriptor) file = open(...); */
#pragma once

#include <glib.h>
#include <unistd.h>

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

/* As a format: a name for whatever a descriptor is open on, for as long as it stays open. */
#define DESCRIPTOR_PATH "/proc/self/fd/%d"
