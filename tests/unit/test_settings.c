/* tender.conf as people type and save it. */
#include "base/text.h"
#include "proto/address.h"
#include "proto/settings_file.h"
#include "proto/settings_table.h"

#include <unistd.h>

#define HEAD "[project]\nurl = http://example.org/\n"

static bool read_bytes(struct arena *arena, struct span text, struct settings *settings_r,
                       GError **error)
{
    g_autofree char *path = NULL;
    int file = g_file_open_tmp(NULL, &path, NULL);

    g_assert_cmpint(write(file, text.bytes, text.length), ==, text.length);
    close(file);
    bool read = settings_read(arena, path, settings_r, error);
    unlink(path);
    return read;
}

static struct settings must_read(struct arena *arena, const char *text)
{
    g_autoptr(GError) error = NULL;
    struct settings settings;

    read_bytes(arena, span_of(text), &settings, &error);
    g_assert_no_error(error);
    return settings;
}

static void test_spellings_agree(void)
{
    static const char *const files[] = {
        HEAD "[scheduler]\nmin_interval = 90\nmax_request = 2M\ncheck_reported_times = no\n",
        "\xEF\xBB\xBF[Project]\r\nURL=\"HTTP://example.org\"\r\n\r\n[ SCHEDULER ] ; why\r\n"
        "  Min-Interval = 1.5 min # why\r\n; why\r\nmax request=2048 KiB;why\r\n"
        "check_reported_times\t=\tOFF",
        "[scheduler]\rmin_interval=90s\r" HEAD
        "[scheduler]\rmax_request=2mb\rcheck_reported_times=false\r",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(Arena) arena = arena_new();
        struct settings settings = must_read(arena, files[i]);

        g_assert_cmpstr(settings.project.url, ==, "http://example.org/");
        g_assert_cmpfloat(settings.scheduler.min_interval_seconds, ==, 90);
        g_assert_cmpfloat(settings.scheduler.max_request_bytes, ==, 2 * MEGABYTE);
        g_assert_false(settings.scheduler.check_reported_times);
        g_assert_cmpint(settings.scheduler.threads, ==, 128);
    }
}

static void test_comments_after_free_text(void)
{
    static const char *const cases[][2] = {
        {HEAD "name = Team #1", "Team #1"},
        {HEAD "name =\xC2\xA0Team  # checked", "Team"},
        {HEAD "name = \"A # B\" ; checked", "A # B"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Arena) arena = arena_new();

        g_assert_cmpstr(must_read(arena, cases[i][0]).project.name, ==, cases[i][1]);
    }
}

static void test_errors_name_the_cause(void)
{
    static const char *const cases[][2] = {
        {"", "project.url is missing"},
        {HEAD "[scheduler]\nthreds = 9", "did you mean threads under [scheduler]"},
        {HEAD "[uplaod]\nthreads = 9", "did you mean threads under [upload]"},
        {HEAD "daily_quota = 9", "did you mean daily_quota under [scheduler]"},
        {HEAD "colour = red", "`tender settings` lists all"},
        {HEAD "[scheduler]\nthreads = 2", "8 to 900"},
        {HEAD "[scheduler]\ndaily_quota = 1.000", "whole number"},
        {HEAD "[scheduler]\nthreads = 9\nthreads = 10", "set twice"},
        {HEAD "[scheduler]\nthreads = 9\n[Scheduler]\nTHREADS = 10", "set twice"},
        {HEAD "[scheduler]\nthreads 9", "threads 9"},
        {HEAD "[budget]\nmin_gain = 0,04", "'0,04' will not do"},
        {HEAD "[budget]\nmin_gain = nan", "'nan' will not do"},
        {HEAD "[budget]\nmode = maybe", "apply or record"},
        {HEAD "name = caf\xE9", "UTF-8"},
        {HEAD "[web]\nlisten = example.org:80", "numeric address"},
        {HEAD "[web]\nproxy = all", "web.proxy"},
        {HEAD "[web]\nmonitors = ::1, 10.0.0/8", "'10.0.0/8' is not like"},
        {HEAD "[database]\nname = ../x", "database.name"},
        {"[project]\nurl = https://example.org/", "with a proxy in front"},
        {"[project]\nurl = http://localhost/", "without a dot"},
        {"[project]\nurl = example.org", "not a URL"},
        {"[project]\nurl = http://example.org/a$b/", "letters, digits"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(GError) error = NULL;
        struct settings settings;

        g_assert_false(read_bytes(arena, span_of(cases[i][0]), &settings, &error));
        if (!strstr(error->message, cases[i][1]))
            g_error("wanted '%s' in: %s", cases[i][1], error->message);
    }
}

static void test_utf16_is_named(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    struct settings settings;

    g_assert_false(read_bytes(arena, (struct span){"\xFF\xFE[\0p\0", 6}, &settings, &error));
    g_assert_nonnull(strstr(error->message, "UTF-16"));
}

static void test_urls_are_normalised(void)
{
    g_autoptr(Arena) arena = arena_new();
    const char *url = address_clean_url(arena, "http://example.org:81//a//b", NULL);

    g_assert_cmpstr(url, ==, "http://example.org:81/a/b/");
    g_assert_cmpstr(address_url_path(url), ==, "/a/b/");
}

static void test_written_file_reads_back(void)
{
    g_autoptr(Arena) arena = arena_new();
    struct settings settings = must_read(arena, HEAD);

    settings.project.name = "R&D #1; [ünï]";
    settings.database.password_file = "/\" p#w\\n \" ";
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        const char *text = arena_printf(arena, "%.15g", setting->max - (setting->max > 1));

        if (setting->max > 0)
            g_assert_true(setting_parse(setting, arena, text, &settings, NULL));
    }
    struct settings again = must_read(arena, settings_text(arena, &settings));

    g_assert_cmpstr(again.project.name, ==, settings.project.name);
    g_assert_cmpstr(again.database.password_file, ==, settings.database.password_file);
    g_assert_cmpfloat(again.upload.max_bytes, ==, 2047 * MEGABYTE - 1);
    g_assert_cmpstr(settings_text(arena, &again), ==, settings_text(arena, &settings));
}

/* Otherwise `tender init` would write the default as if the admin had chosen it. */
static void test_defaults_are_spelled_as_they_print(void)
{
    g_autoptr(Arena) arena = arena_new();
    struct settings settings;

    settings_defaults(&settings);
    for (const struct setting *setting = setting_table; setting->key; setting++)
        g_assert_cmpstr(setting_format(setting, arena, &settings), ==, setting->initial);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/settings/spellings-agree", test_spellings_agree);
    g_test_add_func("/settings/comments-after-free-text", test_comments_after_free_text);
    g_test_add_func("/settings/errors-name-the-cause", test_errors_name_the_cause);
    g_test_add_func("/settings/utf16-is-named", test_utf16_is_named);
    g_test_add_func("/settings/urls-are-normalised", test_urls_are_normalised);
    g_test_add_func("/settings/written-file-reads-back", test_written_file_reads_back);
    g_test_add_func("/settings/defaults", test_defaults_are_spelled_as_they_print);
    return g_test_run();
}
