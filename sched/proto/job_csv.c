/* Job lists as CSV. The header is the first line that one of the usual separators splits into
 * cells of which one is "name". What lies above it, such as a title or "sep=;", is passed over. */
#include "proto/job_reader.h"

#include <csv.h>

#define SEPARATORS ",;\t|"
#define MAX_LINES_ABOVE_HEADER 50
#define MAX_CELLS 16384 /* as wide as a spreadsheet gets */

struct table {
    struct job_reader *reader;
    char separator;
    struct csv_parser parser;
    GPtrArray *cells; /* of the current row, without padding */
    bool row_ended;
    GPtrArray *header;       /* in lower case */
    GPtrArray *input_number; /* for each column, N if it is "inputN", and otherwise 0 */
};

static void on_cell(void *bytes, size_t length, void *context)
{
    struct table *table = context;

    if (table->cells->len <= MAX_CELLS)
        g_ptr_array_add(table->cells, g_strstrip(g_strndup(length ? bytes : "", length)));
}

static void on_row_end(int terminator G_GNUC_UNUSED, void *context)
{
    ((struct table *)context)->row_ended = true;
}

static void start_parser(struct table *table, char separator)
{
    csv_free(&table->parser);
    csv_init(&table->parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&table->parser, (unsigned char)separator);
    table->separator = separator;
}

/* Adds the current line to the row. Returns false if its quotes are out of place. */
static bool parse_line(struct table *table)
{
    const GString *text = table->reader->text;

    table->row_ended = false;
    return csv_parse(&table->parser, text->str, text->len, on_cell, on_row_end, table) ==
               text->len &&
           csv_parse(&table->parser, "\n", 1, on_cell, on_row_end, table) == 1;
}

/* Reads the row that starts on the current line. A quoted cell may run over several. */
static bool read_row(struct table *table, GError **error)
{
    struct job_reader *reader = table->reader;
    int64_t first_line = reader->line;
    size_t bytes = 0;

    g_ptr_array_set_size(table->cells, 0);
    for (;;) {
        bool parsed = parse_line(table);

        reader->blamed = first_line;
        if (!parsed)
            return fail(error, ERROR_INPUT,
                        "a quote is out of place; put the whole cell in quotes, and double each "
                        "quote inside it");
        if (table->row_ended)
            return table->cells->len <= MAX_CELLS ||
                   fail(error, ERROR_INPUT, "a row may have at most %d cells", MAX_CELLS);
        bytes += reader->text->len + 1;
        if (!job_reader_next(reader, error))
            return false;
        reader->blamed = first_line;
        if (reader->ended || bytes > JOB_LIST_MAX_LINE_BYTES)
            return fail(error, ERROR_INPUT, "a cell opens a quote and does not close it");
    }
}

static bool line_is_header(struct table *table)
{
    for (const char *separator = SEPARATORS; *separator; separator++) {
        start_parser(table, *separator);
        g_ptr_array_set_size(table->cells, 0);
        if (!parse_line(table) || !table->row_ended)
            continue;
        for (guint i = 0; i < table->cells->len; i++)
            if (g_ascii_strcasecmp(table->cells->pdata[i], "name") == 0)
                return true;
    }
    return false;
}

static bool find_header(struct table *table, GError **error)
{
    struct job_reader *reader = table->reader;
    int64_t first_line = reader->line;

    while (!reader->ended && reader->line <= first_line + MAX_LINES_ABOVE_HEADER) {
        if (line_is_header(table))
            return true;
        if (!job_reader_next(reader, error))
            return false;
    }
    reader->blamed = first_line;
    return fail(error, ERROR_INPUT,
                "expected JSON Lines (one {\"name\": ...} object on each line, with no [ ] around "
                "them) or CSV whose header has a column \"name\"");
}

/* N for "inputN", "input N" or "input_N"; 1 for "input"; otherwise 0. */
static guint input_number(const char *heading)
{
    guint64 number = 0;

    if (!g_str_has_prefix(heading, "input"))
        return 0;
    const char *rest = heading + strlen("input");

    if (!*rest)
        return 1;
    g_ascii_string_to_unsigned(rest + strspn(rest, " _"), 10, 1, JOB_MAX_INPUTS, &number, NULL);
    return (guint)number;
}

/* Other unknown columns are refused, since they may be meant for the app. */
static bool is_for_people(const char *heading)
{
    static const char *const headings[] = {"note",   "notes",   "comment",     "comments",
                                           "remark", "remarks", "description", NULL};

    return g_strv_contains(headings, heading);
}

static bool add_column(struct table *table, const char *cell, GError **error)
{
    g_autofree char *heading = g_ascii_strdown(cell, -1);
    void *number = GUINT_TO_POINTER(input_number(heading));

    if (*heading && !number && !job_size_is_key(heading) && !is_for_people(heading) &&
        !g_strv_contains((const char *[]){"name", "args", "inputs", NULL}, heading))
        return fail(error, ERROR_INPUT,
                    "unknown column \"%.40s\"; the columns are name, args, inputs (or input1, "
                    "input2, ...), fpops, memory, disk and notes",
                    cell);
    if ((*heading && g_ptr_array_find_with_equal_func(table->header, heading, g_str_equal, NULL)) ||
        (number && g_ptr_array_find(table->input_number, number, NULL)))
        return fail(error, ERROR_INPUT, "the header has the column \"%.40s\" twice", cell);
    g_ptr_array_add(table->header, g_steal_pointer(&heading));
    g_ptr_array_add(table->input_number, number);
    return true;
}

/* Whether the mark could as well separate thousands, as in 1,500. */
static bool may_group_digits(const char *cell, const char *mark)
{
    return mark && mark > cell && mark - cell <= 3 && *cell != '0' &&
           strspn(mark + 1, G_CSET_DIGITS) == 3 && g_ascii_tolower(mark[4]) != 'e';
}

static bool read_size(const struct table *table, const char *key, char *cell, struct job_size *size,
                      GError **error)
{
    char *comma = strchr(cell, ',');
    char *point = strchr(cell, '.');

    /* Semicolons are what spreadsheets write where a point groups digits. */
    if (may_group_digits(cell, comma) || (table->separator == ';' && may_group_digits(cell, point)))
        return fail(error, ERROR_INPUT,
                    "%s is \"%.40s\", whose mark may be a decimal one or separate thousands; "
                    "write it as 1.5 or as 1500",
                    key, cell);
    if (comma && !point && comma == strrchr(cell, ','))
        *comma = '.';
    return job_size_parse(size, key, cell, error);
}

/* The row's cells under "inputN" go to place N. One under "inputs" holds all, between ';'. */
static bool place_inputs(const struct table *table, guint column, GPtrArray *inputs, GError **error)
{
    char *rest = table->cells->pdata[column];
    guint number = GPOINTER_TO_UINT(table->input_number->pdata[column]);
    const char *separator = number == 0 && table->reader->rules.inputs > 1 ? ";" : "";

    for (guint place = MAX(number, 1); rest && place <= JOB_MAX_INPUTS + 1; place++) {
        char *path = g_strstrip(strsep(&rest, separator));

        if (!*path)
            continue;
        if (inputs->len < place)
            g_ptr_array_set_size(inputs, (int)place);
        if (inputs->pdata[place - 1])
            return fail(error, ERROR_INPUT, "input %u is given twice", place);
        inputs->pdata[place - 1] = path;
    }
    return true;
}

static bool read_cell(const struct table *table, guint column, struct listed_job *job,
                      GPtrArray *inputs, GError **error)
{
    char *cell = table->cells->pdata[column];
    const char *heading = column < table->header->len ? table->header->pdata[column] : "";

    if (!*cell)
        return true;
    if (!*heading)
        return fail(error, ERROR_INPUT,
                    "cell %u (\"%.40s\") has no heading; remove the column, or put quotes around "
                    "a cell that holds the separator",
                    column + 1, cell);
    if (g_str_equal(heading, "name"))
        job->name = cell;
    else if (g_str_equal(heading, "args"))
        job->args = cell;
    else if (job_size_is_key(heading))
        return read_size(table, heading, cell, &job->size, error);
    else if (!is_for_people(heading))
        return place_inputs(table, column, inputs, error);
    return true;
}

/* An empty row, or the header again where two lists were joined. */
static bool row_is_filler(const struct table *table)
{
    bool empty = true;
    bool header = table->cells->len == table->header->len;

    for (guint i = 0; i < table->cells->len && (empty || header); i++) {
        const char *cell = table->cells->pdata[i];

        empty = empty && !*cell;
        header = header && g_ascii_strcasecmp(cell, table->header->pdata[i]) == 0;
    }
    return empty || header;
}

static bool take_row(const struct table *table, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    struct listed_job job = {0};
    guint gap;

    for (guint column = 0; column < table->cells->len; column++)
        if (!read_cell(table, column, &job, inputs, error))
            return false;
    if (job.name && !job.args && inputs->len == 0 &&
        (g_ascii_strcasecmp(job.name, "total") == 0 || g_ascii_strcasecmp(job.name, "sum") == 0))
        return fail(error, ERROR_INPUT, "this looks like a row of totals; remove or rename it");
    if (g_ptr_array_find(inputs, NULL, &gap))
        return fail(error, ERROR_INPUT, "input %u is missing", gap + 1);
    job.inputs = (const char *const *)inputs->pdata;
    job.input_count = inputs->len;
    return job_reader_take(table->reader, &job, error);
}

static bool read_table(struct table *table, GError **error)
{
    if (!find_header(table, error))
        return false;
    for (guint i = 0; i < table->cells->len; i++)
        if (!add_column(table, table->cells->pdata[i], error))
            return false;
    while (job_reader_next(table->reader, error)) {
        if (table->reader->ended)
            return true;
        if (!read_row(table, error) || (!row_is_filler(table) && !take_row(table, error)))
            return false;
    }
    return false;
}

bool job_csv_read(struct job_reader *reader, GError **error)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) numbers = g_ptr_array_new();
    struct table table = {
        .reader = reader, .cells = cells, .header = header, .input_number = numbers};
    bool ok = read_table(&table, error);

    csv_free(&table.parser);
    return ok;
}
