/* Reads a master page as clients do: as plain text, in lines that are cut at 255 bytes. */
#pragma once

#include <glib.h>

/* The schedulers' URLs that a client would find, each once. The caller frees the result. */
GStrv master_page_schedulers(const char *page);
