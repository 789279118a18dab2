/* Reading and editing project preferences, with their venues. */
#include "proto/prefs_editor.h"

#define APP_OWNED "<Look depth=\"3\"><Colour>r&amp;é</Colour><plain/></Look>"
#define WORK "<venue name=\"work\">\n<no_ati/>\n</venue>\n"

static const char stored[] =
    "<no_cpu>0</no_cpu><no_cuda/><no_rsc>apple_gpu</no_rsc><allow_beta_work>1</allow_beta_work>"
    "<project_specific><app_name>a</app_name><app_name>b</app_name>" APP_OWNED
    "<x>1 &lt; 2</x></project_specific>" WORK;

static struct project_prefs parsed(struct arena *arena, const char *xml, const char *venue)
{
    struct project_prefs prefs;

    g_assert_true(project_prefs_parse(arena, xml, venue, &prefs, NULL));
    return prefs;
}

static void test_a_venue_replaces_the_default_set(void)
{
    g_autoptr(Arena) arena = arena_new();
    const char *const defaults[] = {"", "school", "Work"};

    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        struct project_prefs prefs = parsed(arena, stored, defaults[i]);

        g_assert_true(prefs.no_gpu[GPU_NVIDIA] && prefs.no_gpu[GPU_APPLE] && prefs.allow_beta);
        g_assert_false(prefs.no_cpu || prefs.no_gpu[GPU_AMD] || prefs.no_gpu[GPU_OTHER]);
        g_assert_cmpuint(prefs.apps.count, ==, 2);
        g_assert_cmpstr(prefs.values.items[prefs.values.count - 1].value, ==, "1 < 2");
    }
    struct project_prefs work = parsed(arena, stored, "work");
    g_assert_true(work.no_gpu[GPU_AMD]);
    g_assert_false(work.no_gpu[GPU_NVIDIA] || work.allow_beta || work.apps.count);
}

static const char *edited(struct arena *arena, const char *xml, const char *venue)
{
    struct prefs_editor *editor = prefs_editor_new(arena, xml, NULL);

    prefs_choose_venue(editor, venue);
    prefs_set_resources(editor, &(struct project_prefs){.no_cpu = true});
    prefs_set(editor, PREFS_APP_TAG, "<c>");
    return prefs_editor_text(editor, NULL);
}

static void test_an_edit_keeps_the_rest(void)
{
    g_autoptr(Arena) arena = arena_new();
    const char *xml = edited(arena, stored, "");
    struct project_prefs prefs = parsed(arena, xml, "");

    g_assert_true(prefs.no_cpu && prefs.allow_beta && !prefs.no_gpu[GPU_APPLE]);
    g_assert_cmpuint(prefs.apps.count, ==, 1);
    g_assert_cmpstr(prefs.apps.items[0], ==, "<c>");
    g_assert_nonnull(strstr(xml, APP_OWNED));
    g_assert_nonnull(strstr(xml, WORK));
    g_assert_cmpstr(edited(arena, xml, ""), ==, xml);
}

static void test_venues_come_and_go(void)
{
    g_autoptr(Arena) arena = arena_new();
    const char *xml = edited(arena, stored, "home");
    struct prefs_editor *editor = prefs_editor_new(arena, xml, NULL);
    Venues venues = {0};

    g_assert_true(parsed(arena, xml, "home").no_cpu && parsed(arena, xml, "home").allow_beta);
    g_assert_true(project_prefs_venues(arena, xml, &venues, NULL));
    g_assert_cmpuint(venues.count, ==, 2);
    g_assert_cmpstr(venues.items[1], ==, "home");
    prefs_remove_venue(editor, "home");
    g_assert_cmpstr(prefs_editor_text(editor, NULL), ==, stored);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/prefs/venue", test_a_venue_replaces_the_default_set);
    g_test_add_func("/prefs/edit", test_an_edit_keeps_the_rest);
    g_test_add_func("/prefs/add-and-remove", test_venues_come_and_go);
    return g_test_run();
}
