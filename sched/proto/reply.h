/* Writes scheduler replies in the layout that every client's tokenizer reads. */
#pragma once

#include "model/reply.h"

/* catalog may be NULL if the reply has no account. An offer's app is sent with it; so are its
 * files and figures, unless it is an anonymous platform's own version. */
void reply_write(const struct reply *reply, const struct catalog *catalog, GString *xml);
