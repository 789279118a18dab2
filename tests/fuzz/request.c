/* Any bytes as a scheduler request. */
#include "proto/request.h"
#include "fuzz.h"
#include "proto/request_fields.h"

static void check_values(const struct field *parent, const char *owner, struct span body)
{
    for (const struct field *field = parent->children; field->tag; field++) {
        const void *value = owner + field->offset;

        if (field->kind == FIELD_TEXT) {
            g_assert_true(g_utf8_validate(*(char *const *)value, -1, NULL));
            g_assert_cmpuint(strlen(*(char *const *)value), <=, REQUEST_MAX_TEXT_BYTES);
        } else if (field->kind == FIELD_REAL) {
            double real = *(const double *)value;

            g_assert_true(real == 0 || (real >= 1e-9 && real <= 1e30));
        } else if (field->kind == FIELD_COUNT) {
            g_assert_cmpint(*(const int *)value, >=, 0);
        } else if (field->kind == FIELD_SPAN) {
            const struct span *span = value;

            g_assert_true(!span->length ||
                          (span->bytes >= body.bytes &&
                           span->bytes + span->length <= body.bytes + body.length));
        } else if (field->kind == FIELD_GROUP) {
            check_values(field, value, body);
        } else if (field_is_list(field)) {
            const AnyList *list = value;

            g_assert_cmpuint(list->count, <=, field->max_items);
            for (size_t i = 0; i < list->count; i++)
                check_values(field, list->items + i * field->item_bytes, body);
        }
    }
}

/* The stored profile is read again by `tender explain`. */
static void check_profile(struct arena *arena, const struct request *request)
{
    g_autoptr(GString) profile = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    request_write_profile(request, profile);
    const struct request *again =
        request_parse(arena, (struct span){profile->str, profile->len}, &error);

    g_assert_no_error(error);
    g_assert_cmpstr(again->authenticator, ==, "");
    g_assert_cmpint(again->host.cpus, ==, request->host.cpus);
    g_assert_cmpuint(again->host.gpus.count, ==, request->host.gpus.count);
    g_assert_cmpuint(again->versions.count, ==, request->versions.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    struct span body = {(const char *)data, size};
    const struct request *request = request_parse(arena, body, &error);

    assert_taken_or_explained(request, error, "th");
    if (!request)
        return 0;
    /* It is the first member of a struct request_draft, which the fields describe. */
    check_values(&request_root, (const char *)request, body);
    LIST_EACH (held, request->held)
        g_assert_true(held->version_index >= -1 &&
                      held->version_index < (int)request->versions.count);
    check_profile(arena, request);
    return 0;
}
