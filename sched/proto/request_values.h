/* Turns the text of a request's elements into the model's values. */
#pragma once

#include "proto/request_clean.h"
#include "proto/request_fields.h"

/* Gives the fields of a zeroed struct the values that they have if the request is silent. */
void values_start(const struct field *parent, void *owner);

/* Stores a leaf's text, which it may change and which has a NUL after it. Returns false if the
 * text is past the limit. */
bool values_store(struct arena *arena, const struct field *field, void *value, char *text,
                  size_t length, const Spans *spans);

/* Derives the rest of the request, once all of it is read. */
void values_finish(struct arena *arena, struct request_draft *draft);
