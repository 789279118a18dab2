#include "report/cell.h"

#include "base/text.h"

static char *number_text(const json_t *value, enum cell cell)
{
    double number = json_number_value(value);
    g_autoptr(GDateTime) time = NULL;

    switch (cell) {
    case CELL_BYTES:
        return g_strdup(text_bytes(number).text);
    case CELL_SECONDS:
        return g_strdup(text_seconds(number).text);
    case CELL_PERCENT:
        return g_strdup_printf("%.1f%%", 100 * number);
    case CELL_TIME:
        time = g_date_time_new_from_unix_utc(json_integer_value(value));
        return time ? g_date_time_format(time, "%F %T") : g_strdup("-");
    case CELL_PLAIN:
        break;
    }
    return json_is_integer(value) ? g_strdup_printf("%lld", json_integer_value(value))
                                  : g_strdup_printf("%.4g", number);
}

char *cell_text(const json_t *object, const struct column *column)
{
    const json_t *value = json_object_get(object, column->key);

    if (json_is_string(value))
        return text_printable(span_of(json_string_value(value)), false);
    if (json_is_number(value))
        return number_text(value, column->cell);
    return g_strdup(!json_is_boolean(value) ? "-" : json_is_true(value) ? "yes" : "no");
}

json_t *cell_from_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return json_string(valid);
}
