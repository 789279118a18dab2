/* Any bytes as what apps print, in a request as a client writes it. The input is the stderr of two
 * tasks and a trickle, with NULs between them. The request must be taken, with every report. */
#include "fuzz.h"
#include "proto/request.h"

#define VERSION "\n<core_client_version>7.20.5</core_client_version>\n"
#define RESULT                                                                                     \
    "<result>\n    <name>%s</name>\n    "                                                          \
    "<exit_status>7</exit_status>\n<stderr_out>%s</stderr_out>\n"                                  \
    "<file_info>\n    <name>out</name>\n</file_info>\n</result>\n"
#define TRICKLE                                                                                    \
    "  <msg_from_host>\n      <result_name>held_0</result_name>\n      <time>1</time>\n%s\n"       \
    "  </msg_from_host>\n"
#define START "<scheduler_request>\n    <authenticator>key</authenticator>\n"
#define END                                                                                        \
    "<other_results>\n<other_result>\n<name>held_0</name>\n</other_result>\n</other_results>\n"    \
    "</scheduler_request>\n"

static const char *stderr_of(struct arena *arena, const char *text)
{
    return *text ? arena_printf(arena, VERSION "<![CDATA[\n<stderr_txt>\n%s\n</stderr_txt>\n]]>\n",
                                text)
                 : VERSION;
}

/* Names hold a hash of the input, so that it cannot name a task. */
static const char *name_of(struct arena *arena, const uint8_t *data, size_t size, size_t task)
{
    g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_MD5, data, size);

    return arena_printf(arena, "%s_%zu", hash, task);
}

static const struct report *find_report(const struct request *request, const char *name)
{
    LIST_EACH (report, request->reports)
        if (g_str_equal(report->name, name))
            return report;
    g_error("the report of %s is lost", name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) body = g_string_new(START);
    const char *text = arena_copy(arena, (const char *)data, size), *end = text + size;
    const char *names[2], *stderrs[2];

    for (size_t i = 0; i < 2; i++, text = MIN(end, text + strlen(text) + 1))
        g_string_append_printf(body, RESULT, names[i] = name_of(arena, data, size, i),
                               stderrs[i] = stderr_of(arena, text));
    if (*text)
        g_string_append_printf(body, TRICKLE, text);
    g_string_append(body, END);
    const struct request *request =
        request_parse(arena, (struct span){body->str, body->len}, &error);

    g_assert_no_error(error);
    g_assert_cmpstr(request->authenticator, ==, "key");
    g_assert_cmpuint(request->held.count, ==, 1);
    for (size_t i = 0; i < 2; i++) {
        const struct report *report = find_report(request, names[i]);

        g_assert_cmpint(report->exit_status, ==, 7);
        /* Only the client's whole sequence between two reports, or its end in a trickle, is
         * ambiguous. */
        if (request->reports.count == 2 && !strstr(text, "</stderr_out>"))
            g_assert_cmpmem(report->stderr_out.bytes, report->stderr_out.length, stderrs[i],
                            strlen(stderrs[i]));
    }
    return 0;
}
