/* The request reader, on recorded requests and on every way in which real ones are not XML. */
#include "proto/request.h"

static struct arena *arena;

static const char *recorded(const char *name)
{
    char *text;

    g_assert_true(
        g_file_get_contents(arena_printf(arena, "tests/data/requests/%s.xml", name), &text, 0, 0));
    return arena_own(arena, text, g_free);
}

static struct request *parse_span(struct span body)
{
    g_autoptr(GError) error = NULL;
    struct request *request = request_parse(arena, body, &error);

    g_assert_no_error(error);
    return request;
}

static struct request *parse(const char *body)
{
    return parse_span(span_of(body));
}

static const char *wrapped(const char *lines)
{
    return arena_printf(arena, "<scheduler_request>\n%s\n</scheduler_request>\n", lines);
}

static void assert_refused(const char *body, const char *cause)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(request_parse(arena, span_of(body), &error));
    if (!strstr(error->message, cause))
        g_error("\"%s\" does not say \"%s\"", error->message, cause);
}

static const char *repeated(const char *text, int count)
{
    GString *all = g_string_new(NULL);

    while (count--)
        g_string_append(all, text);
    return arena_own(arena, g_string_free(all, FALSE), g_free);
}

static void assert_span(struct span span, const char *text)
{
    g_assert_cmpmem(span.bytes, span.length, text, strlen(text));
}

static void test_recorded_report(void)
{
    struct request *request = parse(recorded("h100_report"));
    struct host *host = &request->host;
    struct gpu *gpu = host->gpus.items;

    g_assert_cmpint(request->host_id, ==, 1);
    g_assert_cmpint(host->client_version, ==, 72005);
    g_assert_cmpstr(host->platforms.items[0], ==, "x86_64-pc-linux-gnu");
    g_assert_true(g_str_has_prefix(request->code_sign_key, "1024\nb8e6"));
    g_assert_true(g_str_has_suffix(request->code_sign_key, "10001\n."));
    g_assert_cmpfloat(host->cpu_shortfall.seconds, ==, 206777.459902);
    g_assert_cmpfloat(host->prefs.ram_idle_pct, ==, 90);
    g_assert_cmpfloat(host->disk_used_bytes, ==, 1228800);
    g_assert_cmpuint(host->gpus.count, ==, 1);
    g_assert_cmpstr(gpu->type, ==, "NVIDIA");
    g_assert_cmpint(gpu->nvidia.major, ==, 9);
    g_assert_cmpfloat(gpu->shortfall.seconds, ==, 51642.899228);
    g_assert_cmpuint(request->reports.count, ==, 1);
    g_assert_cmpfloat(request->reports.items->cpu_seconds, ==, 2.241328);
    g_assert_cmpstr(request->versions.items[0].gpu_type, ==, "NVIDIA");
    g_assert_cmpstr(request->versions.items[1].gpu_type, ==, "");
    g_assert_cmpstr(request->held.items[3].name, ==, "g2_0");
    g_assert_cmpint(request->held.items[3].version_index, ==, 0);
    g_assert_true(parse(recorded("h100_first_contact"))->lists_held_tasks);
}

static void test_recorded_odd_bytes(void)
{
    struct request *request = parse(recorded("two_gpus_odd_bytes"));

    g_assert_cmpstr(request->host.domain_name, ==, "R&D-b\uFFFDro");
    g_assert_cmpstr(request->host.platforms.items[1], ==, "i686-pc-linux-gnu");
    g_assert_cmpuint(request->reports.count, ==, 3);
    g_assert_cmpuint(request->held.count, ==, 6);
    assert_span(request->reports.items[2].stderr_out,
                "\n<core_client_version>7.20.5</core_client_version>\n<![CDATA[\n<stderr_txt>\n"
                "\033[31mred\033[0m 50%\b\b\b a[b[0]]> c && d < e\nZa&#234;&#179; caf&#195;&#169;\n"
                "</stderr_out>\n</result>\n10:41:27 (9595): called boinc_finish(0)\n\n"
                "</stderr_txt>\n]]>\n");
}

static void test_layout_makes_no_difference(void)
{
    const char *plain = recorded("h100_report");
    const char *line_ends[] = {"", "\r\n"};
    g_autoptr(GString) expected = g_string_new(NULL);

    request_write_profile(parse(plain), expected);
    for (size_t i = 0; i < G_N_ELEMENTS(line_ends); i++) {
        g_autoptr(GString) body = g_string_new(plain);
        g_autoptr(GString) profile = g_string_new(NULL);

        g_string_replace(body, "\n", line_ends[i], 0);
        g_string_replace(body, "<host_info>", "<host_info a=\"1\"><!-- x --><new><new/></new>", 0);
        g_string_prepend(body, "\xEF\xBB\xBF<?xml version=\"1.0\" encoding=\"ISO-8859-1\" ?>\n");
        struct request *request = parse(body->str);
        request_write_profile(request, profile);
        g_assert_cmpstr(profile->str, ==, expected->str);
        g_assert_cmpuint(request->reports.count, ==, 1);
        g_assert_cmpuint(request->held.count, ==, parse(plain)->held.count);
    }
}

static const char *random_soup(GRand *random)
{
    static const char *const pieces[] = {"</stderr_out>\n",
                                         "</result>\n",
                                         "]]>\n",
                                         "<result>\n",
                                         "<![CDATA[",
                                         "&",
                                         "<",
                                         "\xff",
                                         "</stderr_txt>\n",
                                         "<app_versions>\n",
                                         "\033",
                                         "<name>x</name>\n",
                                         "<file_info>\n",
                                         "\r\n",
                                         "]]>\n</stderr_out>\n</result>\n",
                                         "</scheduler_request>\n",
                                         "<!DOCTYPE x>",
                                         "text\n"};
    GString *soup = g_string_new(NULL);

    for (int count = g_rand_int_range(random, 0, 12); count > 0; count--)
        g_string_append(soup, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return arena_own(arena, g_string_free(soup, FALSE), g_free);
}

static void test_any_stderr_is_kept_byte_for_byte(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 3000; round++) {
        const char *texts[3];
        const char *results = "";

        for (int i = 0; i < 3; i++) {
            texts[i] = arena_printf(arena,
                                    "\n<core_client_version>8.0.2</core_client_version>\n"
                                    "<![CDATA[\n<stderr_txt>\n%s\n</stderr_txt>\n]]>\n",
                                    random_soup(random));
            results = arena_printf(arena,
                                   "%s<result>\n<name>t%d</name>\n<stderr_out>%s</stderr_out>\n"
                                   "<file_info>\n<name>f</name>\n<error_msg>\n<a> &\n</error_msg>\n"
                                   "</file_info>\n</result>\n",
                                   results, i, texts[i]);
        }
        struct request *request =
            parse(wrapped(arena_printf(arena, "%s<other_results>\n</other_results>", results)));
        g_assert_cmpuint(request->reports.count, ==, 3);
        g_assert_cmpuint(request->sticky_files.count, ==, 0);
        g_assert_true(request->lists_held_tasks);
        for (int i = 0; i < 3; i++)
            assert_span(request->reports.items[i].stderr_out, texts[i]);
    }
}

static void test_trickles(void)
{
    const char *body = "<variety>v</variety>\n<?xml?><a>&\xff</msg_from_host>\n<b></result> ";
    const char *trickle = arena_printf(arena,
                                       "  <msg_from_host>\n      <result_name>t&_0</result_name>\n"
                                       "      <time>17</time>\n%s\n  </msg_from_host>\n",
                                       body);
    struct request *request = parse(wrapped(
        arena_printf(arena, "%s%s<file_info>\n<name>kept</name>\n</file_info>", trickle, trickle)));

    g_assert_cmpuint(request->trickles.count, ==, 2);
    LIST_EACH (each, request->trickles) {
        g_assert_cmpstr(each->task_name, ==, "t&_0");
        g_assert_cmpint(each->time, ==, 17);
        assert_span(each->body, body);
    }
    g_assert_cmpstr(request->sticky_files.items[0], ==, "kept");
}

static void test_pasted_files_are_skipped(void)
{
    static const char body[] =
        "<scheduler_request>\n<working_global_preferences>\n<global_preferences>\n"
        "<max_cpus>3</max_cpus>\n</global_preferences>\n</working_global_preferences>\n"
        "<?xml?><global_preferences>\n<max_cpus>9</max_cpus>\n<a b>&\xfc<cut"
        "<cross_project_id></cross_project_id>\n<job_log>\n<\1\n</job_log>\n"
        "<client_opaque>\n<![CDATA[\n\0]]></client_opaque><x>\xff\n]]>\n</client_opaque>\n"
        "<hostid>7</hostid>\n</scheduler_request>\n";
    struct request *request = parse_span((struct span){body, sizeof body - 1});

    g_assert_cmpint(request->host.prefs.max_cpus, ==, 3);
    g_assert_cmpint(request->host_id, ==, 7);
}

static const char odd_host[] =
    "<authenticator><authenticator>a&b</authenticator></authenticator>\n"
    "<host_info>\n<domain_name>a<b>\1]]>\xEF\xBF\xBF</domain_name>\n"
    "<p_model>Caf&#195;&#169; &lt;&amp;]]>&#1;&x;</p_model>\n"
    "<wsl>\n<distro>\n<distro_name>no</distro_name>\n<disallowed/>\n</distro>\n"
    "<distro>\n<distro_name>yes</distro_name>\n<os_name>inner</os_name>\n</distro>\n</wsl>\n"
    "<opencl_cpu_prop>\n<opencl_cpu_info>\n<name>cpu</name>\n</opencl_cpu_info>\n"
    "</opencl_cpu_prop>\n</host_info>\n"
    "<coprocs>\n<coproc_ati>\n<count>0</count>\n</coproc_ati>\n"
    "<coproc_apple_gpu>\n<count>1</count>\n<model>M2</model>\n</coproc_apple_gpu>\n"
    "<coproc>\n<type>Mali <T&></type>\n<count>1</count>\n<coproc_opencl>\n</coproc_opencl>\n"
    "</coproc>\n<coproc>\n<type>Mali <T&></type>\n<count>1</count>\n</coproc>\n</coprocs>\n"
    "<app_versions>\n<app_version>\n<cmdline>a <b>\n<c</cmdline>\n<flops>2</flops>\n"
    "</app_version>\n</app_versions>";

static void assert_odd_host(const struct request *request)
{
    const struct host *host = &request->host;

    g_assert_cmpstr(host->domain_name, ==, "a<b>?]]>\xEF\xBF\xBF");
    g_assert_cmpstr(host->cpu_model, ==, "Café <&]]>&#1;&x;");
    g_assert_cmpstr(host->os_name, ==, "");
    g_assert_cmpuint(host->wsl_distros.count, ==, 1);
    g_assert_cmpstr(host->wsl_distros.items->name, ==, "yes");
    g_assert_cmpstr(host->opencl_cpus.items->name, ==, "cpu");
    g_assert_cmpuint(host->gpus.count, ==, 2);
    g_assert_cmpstr(host_find_gpu(host, "apple_gpu")->model, ==, "M2");
    g_assert_false(host_find_gpu(host, "apple_gpu")->opencl.present);
    g_assert_true(host_find_gpu(host, "Mali <T&>")->have_opencl);
    g_assert_cmpfloat(request->versions.items->flops, ==, 2);
}

static void test_raw_values_and_their_profile(void)
{
    struct request *request = parse(wrapped(odd_host));
    g_autoptr(GString) profile = g_string_new(NULL);

    g_assert_cmpstr(request->authenticator, ==, "<authenticator>a&b</authenticator>");
    assert_odd_host(request);
    request_write_profile(request, profile);
    assert_odd_host(parse(profile->str));
}

static void test_profile_holds_no_key_or_tasks(void)
{
    g_autoptr(GString) profile = g_string_new(NULL);

    request_write_profile(parse(recorded("h100_report")), profile);
    struct request *request = parse(profile->str);
    g_assert_cmpstr(request->authenticator, ==, "");
    g_assert_cmpuint(request->reports.count + request->held.count, ==, 0);
    g_assert_cmpfloat(request->host.gpus.items->shortfall.seconds, ==, 0);
    g_assert_cmpint(request->host.client_version, ==, 72005);
    g_assert_cmpfloat(request->versions.items->avg_ncpus, ==, 0.04);
}

static void test_bad_numbers(void)
{
    const char *nonsense[] = {"nan", "-nan", "inf", "1.#INF00", "-1.#IND00", "-nan(ind)", "-5", ""};

    for (size_t i = 0; i < G_N_ELEMENTS(nonsense); i++) {
        struct request *request = parse(
            wrapped(arena_printf(arena, "<cpu_req_secs>%s</cpu_req_secs>\n<hostid>%s</hostid>",
                                 nonsense[i], nonsense[i])));

        g_assert_cmpfloat(request->host.cpu_shortfall.seconds, ==, 0);
        g_assert_cmpint(request->host_id, ==, 0);
    }
    struct request *request = parse(
        wrapped("<host_info><p_ncpus>99999999999</p_ncpus><p_fpops>1e308</p_fpops></host_info>\n"
                "<result><exit_status>-1073741819</exit_status></result>\n"
                "<other_results><other_result><app_version>4</app_version></other_result></"
                "other_results>"));
    g_assert_cmpint(request->host.cpus, ==, G_MAXINT);
    g_assert_cmpfloat(request->host.cpu_flops, ==, 1e30);
    g_assert_cmpint(request->reports.items->exit_status, ==, -1073741819);
    g_assert_cmpint(request->held.items->version_index, ==, -1);
}

static void test_refusals_name_the_cause(void)
{
    g_autoptr(GString) tags = g_string_new(NULL);

    for (int i = 0; i < 3 * REQUEST_MAX_TAG_NAMES; i++)
        g_string_append_printf(tags, "<t%d/>", i);
    assert_refused("", "empty");
    assert_refused("<html></html>", "not a request");
    assert_refused("<!DOCTYPE a [<!ENTITY b \"c\">]>\n<scheduler_request>&b;</scheduler_request>",
                   "DOCTYPE");
    assert_refused(wrapped("<host_info>"), "<host_info> is closed by </scheduler_request>");
    assert_refused(wrapped("<result><stderr_out>"), "<stderr_out> in it does not end");
    assert_refused(wrapped(repeated("<a>", 1000)), "32 deep");
    assert_refused(wrapped(repeated("<result/>", 20001)), "20000 <result>");
    assert_refused(wrapped(tags->str), "2000 different tags");
    assert_refused(wrapped(arena_printf(arena, "<authenticator>%s</authenticator>",
                                        repeated("x", REQUEST_MAX_TEXT_BYTES + 1))),
                   "<authenticator> is longer than 8192");
    assert_refused(wrapped(repeated(repeated(" ", 1 << 20), 65)), "64 MB");
    g_assert_cmpint(parse(wrapped("<hostid>3</hostid>"))->host_id, ==, 3);
}

static void test_every_cut_is_refused(void)
{
    const char *whole = recorded("two_gpus_odd_bytes");

    for (size_t length = strlen("<scheduler_request>"); length < strlen(whole) - 1; length += 7)
        assert_refused(arena_copy(arena, whole, length), "cut off");
}

static void test_damage_never_yields_a_null_string(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    const char *whole = recorded("two_gpus_odd_bytes");
    int taken = 0;

    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) body = g_string_new(whole);
        g_autoptr(Arena) scratch = arena_new();
        int at = g_rand_int_range(random, 0, (int)body->len - 40);

        g_string_erase(body, at, g_rand_int_range(random, 0, 20));
        g_string_insert(body, at, random_soup(random));
        g_autofree char *exact = g_memdup2(body->str, body->len);
        struct request *request = request_parse(scratch, (struct span){exact, body->len}, NULL);
        if (!request)
            continue;
        taken++;
        request_write_profile(request, g_string_truncate(body, 0));
        g_assert_true(g_utf8_validate(body->str, -1, NULL));
        g_assert_nonnull(request_parse(scratch, span_of(body->str), NULL));
    }
    g_assert_cmpint(taken, >, 100);
}

static void test_a_thousand_full_results(void)
{
    const char *text = repeated("]]>\n</stderr_out>\n<a>&\033", 126 * 1024 / 23);
    const char *result = arena_printf(
        arena,
        "<result>\n<name>t</name>\n<stderr_out>\n<![CDATA[\n%s\n]]>\n</stderr_out>\n</result>\n",
        text);
    struct request *request = parse(wrapped(repeated(result, 1000)));

    g_assert_cmpuint(request->reports.count, ==, 1000);
    g_assert_cmpuint(request->reports.items[999].stderr_out.length, ==, strlen(text) + 16);
}

int main(int argc, char **argv)
{
    g_autoptr(Arena) owned = arena = arena_new();

    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/request/recorded-report", test_recorded_report);
    g_test_add_func("/request/recorded-odd-bytes", test_recorded_odd_bytes);
    g_test_add_func("/request/layout", test_layout_makes_no_difference);
    g_test_add_func("/request/any-stderr", test_any_stderr_is_kept_byte_for_byte);
    g_test_add_func("/request/trickles", test_trickles);
    g_test_add_func("/request/pasted-files", test_pasted_files_are_skipped);
    g_test_add_func("/request/raw-values", test_raw_values_and_their_profile);
    g_test_add_func("/request/profile", test_profile_holds_no_key_or_tasks);
    g_test_add_func("/request/bad-numbers", test_bad_numbers);
    g_test_add_func("/request/refusals", test_refusals_name_the_cause);
    g_test_add_func("/request/cuts", test_every_cut_is_refused);
    g_test_add_func("/request/damage", test_damage_never_yields_a_null_string);
    g_test_add_func("/request/thousand-results", test_a_thousand_full_results);
    return g_test_run();
}
