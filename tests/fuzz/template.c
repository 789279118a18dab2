/* Any bytes as an input template, and as an output template. */
#include "proto/template.h"
#include "fuzz.h"
#include "model/file_name.h"

static void check_input(struct arena *arena, const struct input_template *input)
{
    g_autoptr(GString) written = g_string_new(NULL);
    g_autoptr(GString) rewritten = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    struct input_template again;

    LIST_EACH (slot, input->slots) {
        g_assert_true(!*slot->open_name || file_is_open_name(slot->open_name));
        g_assert_true(!*slot->physical_name || file_is_physical_name(slot->physical_name));
        assert_amount(slot->bytes);
    }
    assert_amount(input->fpops);
    assert_amount(input->memory_bytes);
    assert_amount(input->delay_seconds);

    template_write_input(written, input);
    template_parse_input(arena, span_of(written->str), &again, &error);
    g_assert_no_error(error);
    template_write_input(rewritten, &again);
    g_assert_cmpstr(rewritten->str, ==, written->str);
}

static void check_output(const struct output_template *output)
{
    LIST_EACH (slot, output->slots) {
        g_assert_true(file_is_open_name(slot->open_name) && !strchr(slot->open_name, '/'));
        assert_amount(slot->max_bytes);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    struct span text = {(const char *)data, size};
    struct input_template input;
    struct output_template output;
    bool taken = template_parse_input(arena, text, &input, &error);

    assert_taken_or_explained(taken, error, "line ");
    if (taken)
        check_input(arena, &input);
    g_clear_error(&error);
    taken = template_parse_output(arena, text, &output, &error);
    assert_taken_or_explained(taken, error, "line ");
    if (taken)
        check_output(&output);
    return 0;
}
