/* Writes XML one element to a line, in the forms that every client's tokenizer reads. */
#pragma once

#include "base/text.h"

/* An opening tag: for a value that follows on its line, or for children on the next lines. */
void wire_start(GString *xml, const char *tag);
void wire_open(GString *xml, const char *tag);

void wire_close(GString *xml, const char *tag);
void wire_int(GString *xml, const char *tag, int64_t value);
void wire_real(GString *xml, const char *tag, double value);

/* Writes nothing if the flag is not set. */
void wire_flag(GString *xml, const char *tag, bool set);

/* Clients drop a string that is too long for them, counting its escapes, so text is cut between
 * two characters to fit max_bytes. Control characters other than tab, CR and LF become '?'. */
void wire_text(GString *xml, const char *tag, const char *text, size_t max_bytes);

/* The same without the tags. */
void wire_append_text(GString *xml, const char *text, size_t max_bytes);

/* Lines that the client copies without unescaping, such as a key. Each tag gets its own line. */
void wire_block(GString *xml, const char *tag, const char *lines);
