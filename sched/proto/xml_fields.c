#include "proto/xml_fields.h"

#include "base/suggest.h"
#include "model/pattern.h"
#include "proto/pattern_cost.h"

#include <math.h>

#define MAX_PATTERN_BYTES 1000
#define MAX_UNROLLED_BYTES 2000
#define MAX_EMPTY_PATHS 100

typedef LIST(const char *) TextList;
typedef LIST(double) RealList;

bool element_flag(const struct element *element, bool *flag_r, GError **error)
{
    g_autofree char *word = g_ascii_strdown(element->text, -1);

    *flag_r = g_strv_contains((const char *[]){"", "1", "true", "yes", NULL}, word);
    return *flag_r || g_strv_contains((const char *[]){"0", "false", "no", NULL}, word) ||
           element_fail(element, error, "<%s> takes 1 or 0, not \"%s\"", element->tag,
                        element->text);
}

static bool read_number(const struct element *element, const struct field *field, double *value_r,
                        GError **error)
{
    bool negative = field->type == FIELD_SIGNED && element->text[0] == '-';
    bool whole = field->type == FIELD_INT;
    double max = field->max > 0 ? field->max : whole ? G_MAXINT : G_MAXDOUBLE;

    if (!text_parse_real(element->text + negative, value_r) ||
        (whole && *value_r != floor(*value_r)))
        return element_fail(element, error, "<%s> takes %s, not \"%s\"", element->tag,
                            whole ? "a whole number of 0 or more, such as 806"
                                  : "a number of 0 or more, such as 2, 0.5 or 1e9",
                            element->text);
    if (*value_r > max)
        return element_fail(element, error, "<%s> is %s; the most is %.10g", element->tag,
                            element->text, max);
    if (negative)
        *value_r = -*value_r;
    return true;
}

static bool read_pattern(struct arena *arena, const struct element *element,
                         struct pattern *pattern_r, GError **error)
{
    regex_t *compiled = arena_make(arena, regex_t, 1);
    char cause[100];

    if (strlen(element->text) > MAX_PATTERN_BYTES)
        return element_fail(element, error, "<%s> is over the limit of %d bytes", element->tag,
                            MAX_PATTERN_BYTES);
    struct pattern_cost cost = pattern_cost(element->text);

    if (cost.bytes > MAX_UNROLLED_BYTES)
        return element_fail(element, error,
                            "<%s> would be over the limit of %d bytes with its repeats written "
                            "out; use smaller counts, or *",
                            element->tag, MAX_UNROLLED_BYTES);
    if (cost.empty_paths > MAX_EMPTY_PATHS)
        return element_fail(element, error,
                            "<%s> has over %d ways to match nothing; do not repeat anchors, or "
                            "groups that can be empty",
                            element->tag, MAX_EMPTY_PATHS);
    int code = regcomp(compiled, element->text, REG_EXTENDED | REG_NOSUB);

    if (code != 0) {
        regerror(code, compiled, cause, sizeof cause);
        return element_fail(element, error, "<%s> is not a POSIX extended regular expression: %s",
                            element->tag, cause);
    }
    pattern_r->text = element->text;
    pattern_r->compiled = arena_own(arena, compiled, (GDestroyNotify)regfree);
    return true;
}

static bool read_field(struct arena *arena, const struct element *element,
                       const struct field *field, void *member, GError **error)
{
    double number = 0;

    if (field->type != FIELD_SKIPPED && element->children.count > 0)
        return element_fail(element, error, "<%s> holds <%s>, where only its value belongs",
                            element->tag, element->children.items[0].tag);
    switch (field->type) {
    case FIELD_FLAG:
        return element_flag(element, member, error);
    case FIELD_INT:
        if (!read_number(element, field, &number, error))
            return false;
        *(int *)member = (int)number;
        break;
    case FIELD_REAL:
    case FIELD_SIGNED:
        return read_number(element, field, member, error);
    case FIELD_REALS:
        return read_number(element, field, LIST_ADD(arena, *(RealList *)member), error);
    case FIELD_PATTERN:
        return read_pattern(arena, element, member, error);
    case FIELD_TEXT:
        *(const char **)member = element->text;
        break;
    case FIELD_TEXTS:
        if (!*element->text)
            return element_fail(element, error, "<%s> is empty", element->tag);
        *LIST_ADD(arena, *(TextList *)member) = element->text;
        break;
    case FIELD_SKIPPED:
        break;
    }
    return true;
}

static bool check_unknown(const struct element *parent, const struct element *child,
                          const struct field *field, GError **error)
{
    struct suggestion suggestion = {.typed = child->tag};

    for (; field->tag; field++)
        suggestion_offer(&suggestion, field->tag);
    if (suggestion.best)
        return element_fail(child, error, "<%s> is not a tag of <%s>; did you mean <%s>?",
                            child->tag, parent->tag, suggestion.best);
    return field->type == FIELD_SKIPPED ||
           element_fail(child, error, "<%s> is not a tag of <%s>; correct or remove it", child->tag,
                        parent->tag);
}

bool fields_read(struct arena *arena, const struct element *element, const struct field *fields,
                 void *target, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    if (*element->text)
        return element_fail(element, error, "<%s> holds the stray text \"%.40s\"", element->tag,
                            element->text);
    LIST_EACH (child, element->children) {
        const struct field *field = fields;

        while (field->tag && !element_is(child, field->tag))
            field++;
        if (!field->tag) {
            if (!check_unknown(element, child, fields, error))
                return false;
            continue;
        }
        const struct element *earlier = g_hash_table_lookup(seen, field);
        bool repeats = field->type == FIELD_TEXTS || field->type == FIELD_REALS ||
                       field->type == FIELD_SKIPPED;

        if (earlier && !repeats && !g_str_equal(earlier->text, child->text))
            return element_fail(child, error, "<%s> has another value on line %d; keep one",
                                child->tag, earlier->line);
        g_hash_table_insert(seen, (void *)field, child);
        if (!read_field(arena, child, field, (char *)target + field->offset, error))
            return false;
    }
    return true;
}

static void write_element(GString *xml, const char *tag, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);

    g_string_append_printf(xml, "<%s>%s</%s>\n", tag, escaped, tag);
}

static void write_number(GString *xml, const char *tag, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    if (number != 0)
        write_element(xml, tag, g_ascii_dtostr(digits, sizeof digits, number));
}

void fields_write(GString *xml, const struct field *fields, const void *source)
{
    for (const struct field *field = fields; field->tag; field++) {
        const void *member = (const char *)source + field->offset;

        if (field->type == FIELD_FLAG)
            write_number(xml, field->tag, *(const bool *)member);
        else if (field->type == FIELD_INT)
            write_number(xml, field->tag, *(const int *)member);
        else if (field->type == FIELD_REAL)
            write_number(xml, field->tag, *(const double *)member);
        else if (field->type == FIELD_TEXT && **(const char *const *)member)
            write_element(xml, field->tag, *(const char *const *)member);
        else if (field->type == FIELD_TEXTS)
            LIST_EACH (text, *(const TextList *)member)
                write_element(xml, field->tag, *text);
    }
}
