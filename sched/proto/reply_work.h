/* The part of a reply that carries work: apps, files, versions, workunits and results. */
#pragma once

#include "model/reply.h"

/* The longest names, URLs and other short strings that clients take. */
#define REPLY_STRING_BYTES 255

void reply_write_work(const struct reply *reply, const struct catalog *catalog, GString *xml);

/* A string for people to read, which the client saves unescaped, so that it can hold no '<'. */
void reply_write_label(GString *xml, const char *tag, const char *text);
