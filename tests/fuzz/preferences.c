/* Any text as the project preferences, and as the global ones, that an account manager gives. */
#include "fuzz.h"
#include "proto/given_prefs.h"
#include "proto/project_prefs.h"
#include "proto/request.h"

#define NOW 1800000000

static void check_project(struct arena *arena, const struct account *account)
{
    g_autoptr(GError) error = NULL;
    struct project_prefs prefs;

    project_prefs_parse(arena, account->prefs_xml, "work", &prefs, &error);
    g_assert_no_error(error);
    g_assert_null(strstr(account->prefs_xml, "</project_preferences>"));
}

/* Clients up to 7.22 paste them into each request, which must read as it would without them. */
static void check_global(struct arena *arena, const struct account *account)
{
    g_autoptr(GError) error = NULL;
    const char *body = arena_printf(
        arena,
        "<scheduler_request>\n<hostid>7</hostid>\n<working_global_preferences>\n"
        "</working_global_preferences>\n<global_preferences>\n%s</global_preferences>\n"
        "<host_info>\n<p_ncpus>3</p_ncpus>\n</host_info>\n</scheduler_request>\n",
        account->global_prefs_xml);
    const struct request *request = request_parse(arena, span_of(body), &error);

    g_assert_no_error(error);
    g_assert_true(request->host_id == 7 && request->host.cpus == 3 && !request->reports.count);
    g_assert_true(account->global_prefs_time > 0 && account->global_prefs_time <= NOW);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const char *given = arena_copy(arena, (const char *)data, size);
    struct account account = {.prefs_xml = ""};
    bool taken = given_prefs_project(arena, given, &account, &error);

    assert_taken_or_explained(taken, error, "");
    if (taken)
        check_project(arena, &account);
    g_clear_error(&error);
    taken = given_prefs_global(arena, given, NOW, &account, &error);
    assert_taken_or_explained(taken, error, "");
    if (taken)
        check_global(arena, &account);
    return 0;
}
