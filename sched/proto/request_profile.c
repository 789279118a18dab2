/* Writes a host's profile from the tables that read it. Empty values are left out. */
#include "proto/request.h"
#include "proto/request_fields.h"
#include "proto/wire.h"

static void write_field(GString *xml, const struct field *field, const void *value);

static void write_children(GString *xml, const struct field *parent, const char *owner)
{
    const struct field *first = parent->children;

    if (first->kind == FIELD_PRESENCE && !*(const bool *)(owner + first->offset))
        return;
    wire_open(xml, parent->tag);
    for (const struct field *field = first; field->tag; field++)
        if (!field->transient)
            write_field(xml, field, owner + field->offset);
    wire_close(xml, parent->tag);
}

static void write_items(GString *xml, const struct field *field, const AnyList *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const void *item = list->items + i * field->item_bytes;

        if (field->kind != FIELD_GPU || ((const struct gpu *)item)->vendor == field->vendor)
            write_children(xml, field, item);
    }
}

static void write_field(GString *xml, const struct field *field, const void *value)
{
    if (field_is_list(field))
        write_items(xml, field, value);
    else if (field->kind == FIELD_GROUP)
        write_children(xml, field, value);
    else if (field->kind == FIELD_TEXT && **(const char *const *)value)
        wire_text(xml, field->tag, *(const char *const *)value, SIZE_MAX);
    else if (field->kind == FIELD_REAL && *(const double *)value > 0)
        wire_real(xml, field->tag, *(const double *)value);
    else if (field->kind == FIELD_COUNT && *(const int *)value)
        wire_int(xml, field->tag, *(const int *)value);
    else if (field->kind == FIELD_FLAG)
        wire_flag(xml, field->tag, *(const bool *)value);
}

void request_write_profile(const struct request *request, GString *xml)
{
    const struct host *host = &request->host;
    struct request_draft draft = {.request = *request,
                                  .major = host->client_version / 10000,
                                  .minor = host->client_version / 100 % 100,
                                  .release = host->client_version % 100,
                                  .platform = ""};

    if (host->platforms.count) {
        draft.platform = host->platforms.items[0];
        draft.alt_platforms.items = host->platforms.items + 1;
        draft.alt_platforms.count = host->platforms.count - 1;
    }
    write_field(xml, &request_root, &draft);
}
