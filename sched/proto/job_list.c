/* Lines, the choice of format, and the checks that every job must pass. */
#include "proto/job_reader.h"

#include "base/text.h"
#include "proto/job_args.h"

/* A bare number below this was surely meant as megabytes or gigabytes. */
#define MIN_BARE_BYTES 1e6

/* Up to LF, CR LF or CR, or just past the limit. Returns false if the stream had nothing more. */
static bool read_line(FILE *stream, GString *text)
{
    int c;

    g_string_truncate(text, 0);
    while ((c = getc_unlocked(stream)) != EOF && c != '\n' && c != '\r' &&
           text->len <= JOB_LIST_MAX_LINE_BYTES)
        g_string_append_c(text, (char)c);
    if (c == '\r') {
        int next = getc_unlocked(stream);

        if (next != '\n')
            ungetc(next, stream);
    }
    return c != EOF || text->len > 0;
}

bool job_reader_next(struct job_reader *reader, GError **error)
{
    GString *text = reader->text;

    reader->ended = !read_line(reader->stream, text);
    if (!reader->ended)
        reader->blamed = ++reader->line;
    if (ferror_unlocked(reader->stream))
        return fail_errno(error, "cannot read the list");
    if (text->len > JOB_LIST_MAX_LINE_BYTES)
        return fail(error, ERROR_INPUT, "a line may have at most %s; put each job on its own line",
                    text_bytes(JOB_LIST_MAX_LINE_BYTES).text);
    if (!g_utf8_validate_len(text->str, text->len, NULL))
        return fail(error, ERROR_INPUT,
                    "the encoding is not UTF-8; save the list as UTF-8 text (in a spreadsheet, "
                    "as \"CSV UTF-8\")");
    /* On any line, since lists get joined together. */
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, sizeof BYTE_ORDER_MARK - 1);
    return true;
}

char job_reader_first(const struct job_reader *reader)
{
    return reader->text->str[strspn(reader->text->str, " \t")];
}

bool job_reader_take(struct job_reader *reader, struct listed_job *job, GError **error)
{
    if (!job->name || !*job->name)
        return fail(error, ERROR_INPUT, "the job has no name");
    if (!text_is_name(job->name))
        return fail(error, ERROR_INPUT, "\"%.220s\" cannot name a job: " NAME_RULE, job->name);
    if (job->input_count != reader->rules.inputs)
        return fail(error, ERROR_INPUT,
                    "the job has %zu input(s), and the app's input template takes %zu",
                    job->input_count, reader->rules.inputs);
    job->line = reader->blamed;
    job->args = job->args ? job->args : "";
    return job_args_check(job->args, error) && reader->take(job, reader->context, error);
}

bool job_size_is_key(const char *key)
{
    return g_str_equal(key, "fpops") || g_str_equal(key, "memory") || g_str_equal(key, "disk");
}

bool job_size_parse(struct job_size *size, const char *key, const char *text, GError **error)
{
    double bare;

    if (g_str_equal(key, "fpops")) {
        if (text_parse_real(text, &size->fpops) && size->fpops >= 1 &&
            size->fpops <= JOB_MAX_FIGURE)
            return true;
        return fail(error, ERROR_INPUT,
                    "fpops is \"%.40s\"; give a number of operations from 1 to %g, such as 1e13",
                    text, JOB_MAX_FIGURE);
    }
    double *bytes = g_str_equal(key, "memory") ? &size->memory_bytes : &size->disk_bytes;

    if (!text_parse_bytes(text, bytes) || *bytes < 1 || *bytes > JOB_MAX_FIGURE)
        return fail(error, ERROR_INPUT, "%s is \"%.40s\"; give a size such as 500M or 8G", key,
                    text);
    if (*bytes < MIN_BARE_BYTES && text_parse_real(text, &bare))
        return fail(error, ERROR_INPUT, "%s would be only %g bytes; add a unit, as in %gM or %gG",
                    key, bare, bare, bare);
    return true;
}

static bool read_jobs(struct job_reader *reader, GError **error)
{
    do {
        if (!job_reader_next(reader, error))
            return false;
        if (reader->ended)
            return true;
    } while (!job_reader_first(reader));

    if (job_reader_first(reader) == '{')
        return job_json_read(reader, error);
    return job_csv_read(reader, error);
}

bool job_list_read(FILE *stream, struct job_rules rules, job_taker *take, void *context,
                   GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct job_reader reader = {
        .stream = stream, .rules = rules, .take = take, .context = context, .text = text};

    if (read_jobs(&reader, error))
        return true;
    g_prefix_error(error, "line %ld: ", MAX(1, reader.blamed));
    return false;
}
