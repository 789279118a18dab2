#include "tools/import/import_report.h"

#include "tools/cli/output.h"

#define NAMES_SHOWN 8

static const struct {
    const char *key, *heading;
} kinds[] = {
    [NOTE_CARRIED] = {"carried", "Carried over"},
    [NOTE_CHANGED] = {"changed", "Carried over with a change"},
    [NOTE_LEFT] = {"left", "Not carried over"},
    [NOTE_LOST] = {"unconvertible", "Cannot be converted"},
    [NOTE_TO_DO] = {"to_do", "For you to do"},
};

json_t *report_new(void)
{
    json_t *report = json_object();

    for (enum note_kind kind = 0; kind < NOTE_KINDS; kind++)
        json_object_set_new(report, kinds[kind].key, json_array());
    return report;
}

static json_t *find_line(const json_t *report, enum note_kind kind, const char *what)
{
    const json_t *lines = json_object_get(report, kinds[kind].key);

    for (size_t i = 0; i < json_array_size(lines); i++)
        if (g_str_equal(cell_string(json_array_get(lines, i), "what"), what))
            return json_array_get(lines, i);
    return NULL;
}

/* 0 for NULL. */
static int64_t count_of(const json_t *line)
{
    return cell_integer(line, "count");
}

static json_t *count_line(json_t *report, enum note_kind kind, const char *what, int64_t count)
{
    json_t *line = find_line(report, kind, what);

    if (!line) {
        line = json_pack("{so si s[]}", "what", cell_from_text(what), "count", 0, "names");
        json_array_append_new(json_object_get(report, kinds[kind].key), line);
    }
    json_integer_set(json_object_get(line, "count"), count_of(line) + count);
    return line;
}

void report_count(json_t *report, enum note_kind kind, const char *what, int64_t count)
{
    if (count > 0)
        count_line(report, kind, what, count);
}

void report_name(json_t *report, enum note_kind kind, const char *what, const char *format, ...)
{
    json_t *names = json_object_get(count_line(report, kind, what, 1), "names");
    va_list args;

    if (json_array_size(names) == REPORT_MAX_NAMES)
        return;
    va_start(args, format);
    g_autofree char *name = g_strdup_vprintf(format, args);
    va_end(args);
    json_array_append_new(names, cell_from_text(name));
}

void report_rest(json_t *report, const char *what, int64_t total, const char *name)
{
    report_count(report, NOTE_LEFT, what,
                 total - count_of(find_line(report, NOTE_CARRIED, name)) -
                     count_of(find_line(report, NOTE_LOST, name)));
}

bool report_has(const json_t *report, enum note_kind kind)
{
    return json_array_size(json_object_get(report, kinds[kind].key)) > 0;
}

static void show_line(const json_t *line, size_t most_names)
{
    const json_t *names = json_object_get(line, "names");
    int64_t count = count_of(line);
    size_t shown = MIN(json_array_size(names), most_names);

    output_text("%10ld  %s", count, cell_string(line, "what"));
    for (size_t i = 0; i < shown; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        g_autofree char *one_line = text_printable(span_of(name), false);

        output_text("%14s%s", "", one_line);
    }
    if (shown < json_array_size(names))
        output_text("%14sand %ld more; see --json", "", count - (int64_t)shown);
}

void report_show(const json_t *report)
{
    for (enum note_kind kind = 0; kind < NOTE_KINDS; kind++) {
        const json_t *lines = json_object_get(report, kinds[kind].key);

        if (json_array_size(lines) > 0)
            output_text("%s:", kinds[kind].heading);
        for (size_t i = 0; i < json_array_size(lines); i++)
            show_line(json_array_get(lines, i),
                      kind == NOTE_LEFT || kind == NOTE_TO_DO ? REPORT_MAX_NAMES : NAMES_SHOWN);
    }
}
