/* Text from an upstream project's database, which may be in any encoding, and whose XML was written
 * without escaping. Strings go in arena. */
#pragma once

#include "model/host.h"
#include "proto/xml_file.h"

/* One printable line of UTF-8, cut to fit. What is not UTF-8 is read as MySQL's latin1. */
const char *old_text_line(struct arena *arena, const char *text, size_t max_bytes);

/* UTF-8 in the same way, with each & that starts no entity escaped. */
const char *old_text_xml(struct arena *arena, const char *text);

/* A <file_info> with its <file_ref>. */
struct old_file {
    const char *name, *open_name, *md5, *signature, *certificate;
    LIST(const char *) urls;
    double bytes, max_bytes;
    bool executable, sticky, no_delete, gzip, main_program, copy_file;
};

/* The xml_doc of an app version or a workunit, or a result's xml_doc_in. */
struct old_document {
    const struct element *body;  /* the element that holds the <file_ref>s */
    LIST(struct old_file) files; /* in their order */
};

bool old_document_parse(struct arena *arena, const char *text, const char *body_tag,
                        struct old_document *document_r, GError **error);

/* Of a child that may be absent: its text or "", and whether it is a flag that is set. */
const char *old_child_text(const struct element *element, const char *tag);
bool old_child_flag(const struct element *element, const char *tag);

/* Takes the client's version and the GPUs from a host's misc column, or else its serialnum. */
void old_text_devices(struct arena *arena, const char *misc, const char *serialnum,
                      struct host *host);
