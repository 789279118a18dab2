/* Job lists as JSON Lines: an object on each line. */
#include "proto/job_reader.h"

#include "base/text.h"
#include "proto/job_args.h"

#include <jansson.h>

/* One job as it is put together. Its strings belong to the parsed line or to these buffers. */
struct draft {
    struct listed_job job;
    bool for_windows;
    GString *args, *number;
    GPtrArray *inputs;
};

static const char *string_or_number(struct draft *draft, const json_t *value)
{
    if (!json_is_number(value))
        return json_string_value(value);
    g_string_truncate(draft->number, 0);
    if (json_is_integer(value))
        text_append_int(draft->number, json_integer_value(value));
    else
        text_append_real(draft->number, json_real_value(value));
    return draft->number->str;
}

static bool read_args(struct draft *draft, const json_t *value, GError **error)
{
    if (json_is_string(value)) {
        draft->job.args = json_string_value(value);
        return true;
    }
    if (!json_is_array(value))
        return fail(error, ERROR_INPUT, "\"args\" must be a string or an array of strings");
    g_string_truncate(draft->args, 0);
    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *item = json_array_get(value, i);
        /* A real has lost its spelling, so it could not reach the app as it was written. */
        const char *word = json_is_real(item) ? NULL : string_or_number(draft, item);

        if (!word)
            return fail(error, ERROR_INPUT, "item %zu of \"args\" must be in quotes", i + 1);
        if (!job_args_append(draft->args, word, draft->for_windows, error))
            return false;
    }
    draft->job.args = draft->args->str;
    return true;
}

static bool read_inputs(struct draft *draft, const json_t *value, GError **error)
{
    bool valid = json_is_array(value);

    g_ptr_array_set_size(draft->inputs, 0);
    for (size_t i = 0; valid && i < json_array_size(value); i++) {
        const char *path = json_string_value(json_array_get(value, i));

        valid = path && *path;
        g_ptr_array_add(draft->inputs, (void *)path);
    }
    draft->job.inputs = (const char *const *)draft->inputs->pdata;
    draft->job.input_count = draft->inputs->len;
    return valid || fail(error, ERROR_INPUT, "\"inputs\" must be an array of paths: [\"a.dat\"]");
}

static bool read_member(struct draft *draft, const char *key, const json_t *value, GError **error)
{
    if (g_str_equal(key, "name")) {
        draft->job.name = json_string_value(value);
        return draft->job.name || fail(error, ERROR_INPUT, "\"name\" must be in quotes");
    }
    if (g_str_equal(key, "args"))
        return json_is_null(value) || read_args(draft, value, error);
    if (g_str_equal(key, "inputs"))
        return json_is_null(value) || read_inputs(draft, value, error);
    if (!job_size_is_key(key))
        return fail(error, ERROR_INPUT,
                    "unknown key \"%.40s\"; a job has name, args, inputs, fpops, memory and disk",
                    key);
    if (json_is_null(value))
        return true;
    const char *text = string_or_number(draft, value);

    return text ? job_size_parse(&draft->job.size, key, text, error)
                : fail(error, ERROR_INPUT, "\"%s\" must be a number or a string", key);
}

static bool read_job(struct job_reader *reader, struct draft *draft, GError **error)
{
    json_error_t problem;
    json_auto_t *object =
        json_loadb(reader->text->str, reader->text->len, JSON_REJECT_DUPLICATES, &problem);
    const char *key;
    json_t *value;

    if (!json_is_object(object))
        return fail(error, ERROR_INPUT, "each line must be one whole JSON object: %s",
                    object ? "this is an array" : problem.text);
    draft->job = (struct listed_job){0};
    json_object_foreach(object, key, value)
    {
        if (!read_member(draft, key, value, error))
            return false;
    }
    return job_reader_take(reader, &draft->job, error);
}

bool job_json_read(struct job_reader *reader, GError **error)
{
    g_autoptr(GString) args = g_string_new(NULL);
    g_autoptr(GString) number = g_string_new(NULL);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    struct draft draft = {
        .for_windows = reader->rules.for_windows, .args = args, .number = number, .inputs = inputs};

    while (!reader->ended) {
        if (job_reader_first(reader) && !read_job(reader, &draft, error))
            return false;
        if (!job_reader_next(reader, error))
            return false;
    }
    return true;
}
