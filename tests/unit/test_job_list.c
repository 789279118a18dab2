#include "proto/job_args.h"
#include "proto/job_list.h"
#include "proto/stderr_text.h"

struct example {
    const char *list;
    size_t inputs;
    const char *expected; /* the jobs as `describe` gives them, or part of the error */
};

static bool describe(const struct listed_job *job, void *text, GError **error G_GNUC_UNUSED)
{
    g_string_append_printf(text, "%ld:%s[%s]", job->line, job->name, job->args);
    for (size_t i = 0; i < job->input_count; i++)
        g_string_append_printf(text, "(%s)", job->inputs[i]);
    if (job->size.fpops || job->size.memory_bytes || job->size.disk_bytes)
        g_string_append_printf(text, "%g/%g/%g", job->size.fpops, job->size.memory_bytes / MEGABYTE,
                               job->size.disk_bytes / MEGABYTE);
    g_string_append_c(text, ' ');
    return true;
}

static char *read_list(struct span list, size_t inputs, GError **error)
{
    GString *text = g_string_new(NULL);
    FILE *stream = fmemopen((void *)list.bytes, list.length, "r");
    bool ok = job_list_read(stream, (struct job_rules){.inputs = inputs}, describe, text, error);

    fclose(stream);
    return g_string_free(text, !ok);
}

static void assert_read(const struct example *examples, size_t count)
{
    for (const struct example *each = examples; each < examples + count; each++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *jobs = read_list(span_of(each->list), each->inputs, &error);

        g_assert_no_error(error);
        g_assert_cmpstr(g_strchomp(jobs), ==, each->expected);
    }
}

static void assert_refused(struct span list, size_t inputs, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *jobs = read_list(list, inputs, &error);

    g_assert_cmpstr(jobs, ==, NULL);
    if (!strstr(error->message, expected))
        g_assert_cmpstr(error->message, ==, expected);
}

static void test_json_lines(void)
{
    static const struct example examples[] = {
        {"{\"name\":\"a\"}", 0, "1:a[]"},
        {"\xEF\xBB\xBF\r\n {\"name\":\"a\",\"args\":\"-x "
         "1\"}\r\n\r\n{\"name\":\"b\",\"args\":null}\r",
         0, "2:a[-x 1] 4:b[]"},
        {"{\"name\":\"a\",\"args\":[\"-n\",5,\"a b\",\"say \\\"hi\\\"\",\"it's\"]}", 0,
         "1:a[-n 5 \"a b\" 'say \"hi\"' it's]"},
        {"{\"inputs\":[\"x\",\"y z\"],\"name\":\"a\"}", 2, "1:a[](x)(y z)"},
        {"{\"name\":\"a\",\"fpops\":1e13,\"memory\":\"1.5G\",\"disk\":2097152}", 0,
         "1:a[]1e+13/1536/2"},
    };

    assert_read(examples, G_N_ELEMENTS(examples));
}

static void test_csv(void)
{
    static const struct example examples[] = {
        {"name\na\nb", 0, "2:a[] 3:b[]"},
        {"\xEF\xBB\xBFname,args\r\na,\"-x 1,2 \"\"q r\"\"\"\r\n", 0, "2:a[-x 1,2 \"q r\"]"},
        {"sep=;\n Name ; ARGS \na;1,2\n", 0, "3:a[1,2]"},
        {"Spring \"study\", 2\n\nargs\tname\n\ta\n\t\n-y\tb\r", 0, "4:a[] 6:b[-y]"},
        {"name,args,,\na\n,,,\nName,args,,\nb,1,,\n", 0, "2:a[] 5:b[1]"},
        {"name;fpops;memory\na;1,5E+13;0,5 GB\n", 0, "2:a[]1.5e+13/512/0"},
        {"name,fpops,disk\na,1.250,2M\n", 0, "2:a[]1.25/0/2"},
        {"name,input2,Input 1\na,y,x\n", 2, "2:a[](x)(y)"},
        {"name,inputs\na,x; y\n", 2, "2:a[](x)(y)"},
        {"name,Remarks\na,first try\n", 0, "2:a[]"},
        {"name,inputs\na,x;y\n", 1, "2:a[](x;y)"},
        {"name,args\na,\"-x\n\"\nb,\n", 0, "2:a[-x] 4:b[]"},
    };

    assert_read(examples, G_N_ELEMENTS(examples));
}

static void test_refusals(void)
{
    static const struct example examples[] = {
        {"{\"name\":\"a\"}\n{\"name\":", 0, "line 2: each line must be one whole JSON object"},
        {"{\"name\":\"a\",\"name\":\"b\"}", 0, "duplicate"},
        {"{\"name\":\"a\",\"arg\":\"\"}", 0, "unknown key \"arg\""},
        {"{\"args\":\"x\"}", 0, "has no name"},
        {"{\"name\":\"../a\"}", 0, "cannot name a job"},
        {"{\"name\":\"a\",\"inputs\":\"x\"}", 1, "must be an array"},
        {"{\"name\":\"a\"}", 1, "has 0 input(s), and the app's input template takes 1"},
        {"{\"name\":\"a\",\"memory\":8}", 0, "add a unit"},
        {"{\"name\":\"a\",\"fpops\":-1}", 0, "fpops is \"-1\""},
        {"{\"name\":\"a\",\"disk\":\"nan\"}", 0, "disk is \"nan\""},
        {"{\"name\":\"a\",\"args\":[0.10]}", 0, "item 1"},
        {"{\"name\":\"a\",\"args\":[\"\"]}", 0, "empty argument"},
        {"{\"name\":\"a\",\"args\":\"-x ''\"}", 0, "empty argument"},
        {"{\"name\":\"a\",\"args\":\"-x 'y\"}", 0, "does not close"},
        {"{\"name\":\"a\",\"args\":\"a<b\"}", 0, "holds '<'"},
        {"{\"name\":\"a\",\"args\":\"a&amp;b\"}", 0, "XML escape"},
        {"{\"name\":\"a\",\"args\":\"a\\nb\"}", 0, "line break"},
        {"[{\"name\":\"a\"}]", 0, "line 1: expected JSON Lines"},
        {"a,1\nb,2\n", 0, "line 1: expected JSON Lines"},
        {"name,fpops\na,1e9\nTotal,1e9\n", 0, "line 3: this looks like a row of totals"},
        {"name,args\na,-n\u00A05\n", 0, "no-break space"},
        {"name,colour\n", 0, "unknown column \"colour\""},
        {"name,input,input1\n", 1, "twice"},
        {"name,args\na,1,2\n", 0, "line 2: cell 3"},
        {"name,args\na,\"1\nb,2\n", 0, "line 2: a cell opens a quote"},
        {"name,args\na,1\"2\n", 0, "line 2: a quote is out of place"},
        {"name,args\na,caf\xE9\n", 0, "line 2: the encoding is not UTF-8"},
        {"name;memory\na;1,500G\n", 0, "separate thousands"},
        {"name;memory\na;1.500G\n", 0, "separate thousands"},
        {"name,input1,input2\na,,y\n", 2, "input 1 is missing"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        assert_refused(span_of(examples[i].list), examples[i].inputs, examples[i].expected);
}

static void test_limits(void)
{
    g_autofree char *endless = g_strnfill(JOB_LIST_MAX_LINE_BYTES + 10, 'x');
    g_autofree char *longest = g_strnfill(JOB_MAX_ARGS_BYTES + 1, 'x');
    g_autoptr(GString) words = g_string_new(NULL);

    assert_refused(span_of(endless), 0, "a line may have at most 4 MB");
    g_assert_false(job_args_check(longest, NULL));
    g_assert_true(job_args_check(longest + 1, NULL));
    for (int i = 0; i < JOB_MAX_ARGS_WORDS; i++)
        g_string_append(words, "'a b' ");
    g_assert_true(job_args_check(words->str, NULL));
    g_assert_false(job_args_check(g_string_append(words, "c")->str, NULL));
    g_assert_false(job_args_append(words, "a\"b", true, NULL));
    g_assert_true(job_args_append(words, "a\"b", false, NULL));
}

/* Whatever is done to a list, it is read or refused with a line number. */
static void test_damage(void)
{
    static const char *const lists[] = {
        "title\nname;args;input1;input2;memory\na;\"x \"\"y\"\"\";p;q;1,5G\nb;;r;s\n",
        "{\"name\":\"a\",\"args\":[\"x y\"],\"inputs\":[\"p\",\"q\"],\"disk\":\"1G\"}\n",
    };
    static const char alphabet[] = "\"',;\t\r\n{}[]: 1a\xFF";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int read = 0;

    for (int round = 0; round < 20000; round++) {
        g_autofree char *list = g_strdup(lists[round % 2]);
        struct span bytes = span_of(list);
        g_autoptr(GError) error = NULL;

        for (int i = 0; i <= round % 3; i++)
            list[g_rand_int(random) % bytes.length] =
                alphabet[g_rand_int(random) % sizeof alphabet];
        g_autofree char *jobs = read_list(bytes, 2, &error);

        g_assert_true(jobs || g_str_has_prefix(error->message, "line "));
        read += jobs != NULL;
    }
    g_assert_cmpint(read, >, 0);
}

static void test_stderr(void)
{
    static const char stored[] = "\n<![CDATA[\n<message>&#200;\xFF\r\n</message>\n<stderr_txt>\n"
                                 "caf&#195;&#169; &#65; &#999; \x1B[2J\n</stderr_txt>\n]]>\n";
    g_autofree char *text = stderr_text(span_of(stored));
    g_autofree char *cut = stderr_text(span_of("<stderr_txt>&#19"));

    g_assert_cmpstr(text, ==,
                    "<message>&#200;\uFFFD\n</message>\n<stderr_txt>\n"
                    "caf\u00E9 &#65; &#999; ?[2J\n</stderr_txt>");
    g_assert_cmpstr(cut, ==, "<stderr_txt>&#19");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/job_list/json_lines", test_json_lines);
    g_test_add_func("/job_list/csv", test_csv);
    g_test_add_func("/job_list/refusals", test_refusals);
    g_test_add_func("/job_list/limits", test_limits);
    g_test_add_func("/job_list/damage", test_damage);
    g_test_add_func("/job_list/stderr", test_stderr);
    return g_test_run();
}
