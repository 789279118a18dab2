/* The XML that admins write: plan classes, templates, version.xml and project preferences. */
#include "model/plan_class.h"
#include "proto/plan_class_spec.h"
#include "proto/template.h"
#include "proto/version_xml.h"

#define CLASS(tags) "<plan_classes>\n<plan_class>\n<name>c</name>\n" tags "\n</plan_class>\n"
#define END "</plan_classes>\n"
#define INPUT(info, ref)                                                                           \
    "<file_info>" info "</file_info>\n<workunit>\n<file_ref>" ref "</file_ref></workunit>"
#define OUTPUT(info, name)                                                                         \
    "<file_info><name><OUTFILE_0/></name>" info "</file_info>\n<result>\n<file_ref>"               \
    "<file_name><OUTFILE_0/></file_name><open_name>" name "</open_name></file_ref></result>"
#define OPEN_IN "<open_name>in</open_name>"
#define MD5 "<md5_cksum>0123456789ABCDEF0123456789ABCDEF</md5_cksum>"

enum format {
    CLASSES,
    IN,
    OUT,
    VERSION,
    FORMATS,
};

static bool parse(enum format format, struct span text, GError **error)
{
    g_autoptr(Arena) arena = arena_new();

    switch (format) {
    case CLASSES:
        return plan_classes_parse(arena, text, error);
    case IN:
        return template_parse_input(arena, text, &(struct input_template){0}, error);
    case OUT:
        return template_parse_output(arena, text, &(struct output_template){0}, error);
    default:
        return version_xml_parse(arena, text, &(struct version){0}, error);
    }
}

static const struct {
    enum format format;
    const char *text, *message;
} faults[] = {
    {CLASSES, CLASS("<min_ncpus>2<min_ncpus>\n<cuda/>") END, "line 4: <min_ncpus> is not closed*"},
    {CLASSES, CLASS(""), "line 1: <plan_classes> is not closed before the end*"},
    {CLASSES, CLASS("<min_ncpu>2</min_ncpu>") END, "line 4: *did you mean <min_ncpus>?"},
    {CLASSES, CLASS("<colour>red</colour>") END, "line 4: <colour> is not a tag*"},
    {CLASSES, CLASS("<cpu_frac>0,1</cpu_frac>") END, "line 4: <cpu_frac> takes a number*"},
    {CLASSES, CLASS("<avg_ncpus>nan</avg_ncpus>") END, "line 4: <avg_ncpus> takes a number*"},
    {CLASSES, CLASS("<cpu_frac>10</cpu_frac>") END, "line 4: *the most is 1"},
    {CLASSES, CLASS("<max_threads>1.5</max_threads>") END, "line 4: *whole number*"},
    {CLASSES, CLASS("<min_cuda_version>12.4</min_cuda_version>") END, "line 4: *12040*"},
    {CLASSES, CLASS("<min_batch>3</min_batch><max_batch>2</max_batch>") END, "line 4: *above*"},
    {CLASSES, CLASS("<docker>maybe</docker>") END, "line 4: <docker> takes 1 or 0*"},
    {CLASSES, CLASS("<os_regex>(</os_regex>") END, "line 4: *regular expression*"},
    {CLASSES, CLASS("<os_regex>((a{99}[)]){99}){99,}</os_regex>") END, "line 4: *repeats*"},
    {CLASSES, CLASS("<os_regex>(^|$){1,100}</os_regex>") END, "line 4: *ways to match nothing*"},
    {CLASSES, CLASS("<os_regex>((a*)*){40}</os_regex>") END, "line 4: *ways to match nothing*"},
    {CLASSES, CLASS("<os_regex>a & b</os_regex>") END, "line 4: *&amp;*"},
    {CLASSES, CLASS("<gpu_type>nvida</gpu_type>") END, "line 4: *did you mean nvidia?"},
    {CLASSES, CLASS("<ngpus>1</ngpus>\n<ngpus>2</ngpus>") END, "line 5: *on line 4*"},
    {CLASSES, CLASS("<cuda/>") END, "line 2: <cuda/> needs <gpu_type>*"},
    {CLASSES, CLASS("min_ncpus 2") END, "line 2: *stray text*"},
    {CLASSES, CLASS("") "<plan_class><name>c</name></plan_class>" END, "line 6: *already*"},
    {CLASSES, "<plan_class/>", "line 1: *needs a <name>"},
    {CLASSES, "<plan_class><name>native</name><gpu_type>nvidia</gpu_type></plan_class>",
     "line 1: *\"ati\" in \"native\"*rename*"},
    {CLASSES, "<!DOCTYPE a [<!ENTITY e 'x'>]><plan_classes>&e;" END, "line 1: *DOCTYPE*"},
    {CLASSES, CLASS("<os_regex>&e;</os_regex>") END, "line 4: Entity 'e' not defined*"},
    {CLASSES, CLASS("<os_regex>\xfc</os_regex>") END, "line 4: *UTF-8*"},
    {CLASSES, "# classes\n" CLASS("") END, "line ?: *outside any element*"},
    {IN, "<file_info/>\n<workunit/>", "line 1: 1 <file_info> but 0 <file_ref>*"},
    {IN, INPUT("", ""), "line 3: *needs an <open_name>"},
    {IN, INPUT("", "<open_name>../x</open_name>"), "line 3: *cannot be an <open_name>*"},
    {IN, INPUT("<physical_name>a/b</physical_name>", OPEN_IN), "line 1: *<physical_name>*"},
    {IN, INPUT("<url>http://example.org/a</url>", OPEN_IN), "line 1: *<md5_cksum>*"},
    {IN, "<workunit>\n<rsc_memory_bond>1</rsc_memory_bond></workunit>", "line 2: *did you mean*"},
    {IN, "<workunit>\n<command_line>&lt;in</command_line></workunit>", "line 2: *"},
    {IN, OUTPUT("", "out"), "line 2: <result> is not a tag of <input_template>*"},
    {OUT, OUTPUT("", "shared/out"), "line 3: *plain file name*"},
    {OUT, OUTPUT("", ".."), "line 3: *cannot be an <open_name>*"},
    {OUT, "<file_info/><result><file_ref/></result>", "line 1: *<OUTFILE_0/>*"},
    {VERSION, "<version>\n<file><physical_name>../a</physical_name></file></version>", "line 2: *"},
};

static void test_errors_name_the_line(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(GError) error = NULL;

        if (parse(faults[i].format, span_of(faults[i].text), &error))
            g_error("accepted: %s", faults[i].text);
        if (!g_pattern_match_simple(faults[i].message, error->message))
            g_assert_cmpstr(error->message, ==, faults[i].message);
    }
}

/* Whatever the bytes, a reader either succeeds or says on which line it could not. */
static void test_damaged_files(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (size_t i = 0; i < 100 * G_N_ELEMENTS(faults); i++) {
        g_autofree char *text = g_strdup(faults[i / 100].text);
        int length = (int)strlen(text);
        g_autoptr(GError) error = NULL;

        text[g_rand_int_range(random, 0, length)] = (char)g_rand_int(random);
        if (i % 4 == 0)
            length = g_rand_int_range(random, 0, length);
        if (!parse(faults[i / 100].format, (struct span){text, (size_t)length}, &error))
            g_assert_true(g_str_has_prefix(error->message, "line "));
    }
}

static void test_files_as_editors_save_them(void)
{
#define BODY                                                                                       \
    "<Plan_Class>\r\n\t<NAME> c </NAME><!-- caf\u00e9 "                                            \
    "--><max_threads>\r\n4</max_threads></Plan_Class>"
    static const char *const forms[][2] = {
        {"UTF-8", BODY},
        {"UTF-8", "\ufeff<?xml version=\"1.0\"?>\r\n<plan_classes>" BODY END "\r\n"},
        {"UTF-16LE", "\ufeff" BODY "\r\n"},
        {"UTF-16BE", "\ufeff<?xml version=\"1.0\" encoding=\"UTF-16\"?>" BODY},
        {"ISO-8859-1", "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>" BODY},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(GError) error = NULL;
        size_t length;
        g_autofree char *bytes =
            g_convert(forms[i][1], -1, forms[i][0], "UTF-8", NULL, &length, NULL);
        struct plan_classes *classes =
            plan_classes_parse(arena, (struct span){bytes, length}, &error);

        g_assert_no_error(error);
        g_assert_cmpint(plan_classes_find(classes, arena, "c")->max_threads, ==, 4);
    }
    for (enum format format = 0; format < FORMATS; format++) {
        g_assert_true(parse(format, span_of(""), NULL));
        g_assert_true(parse(format, span_of("\r\n<!-- none -->\r\n"), NULL));
        g_assert_false(parse(format, (struct span){"\n\0<a/>", 6}, NULL));
    }
}

static void test_input_template_survives_storing(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) stored = g_string_new("");
    struct input_template input;

    g_assert_true(template_parse_input(
        arena,
        span_of("<input_template><file_info><number>0</number><sticky/></file_info>"
                "<file_info><physical_name>db.1</physical_name><url>http://example.org/f/</url>" MD5
                "<nbytes>12</nbytes></file_info><workunit>"
                "<file_ref><file_number>0</file_number>" OPEN_IN "<copy_file/></file_ref>"
                "<file_ref><open_name>data/db</open_name></file_ref><batch>3</batch>"
                "<command_line>-a 'b &amp; c'</command_line><rsc_fpops_est>1.25e21</rsc_fpops_est>"
                "<credit>5</credit><min_quorum>2</min_quorum></workunit></input_template>"),
        &input, NULL));
    template_write_input(stored, &input);
    g_assert_true(template_parse_input(arena, span_of(stored->str), &input, NULL));

    const struct input_slot *slots = input.slots.items;
    g_assert_cmpuint(input.slots.count, ==, 2);
    g_assert_true(slots[0].sticky && slots[0].copy_file && !slots[1].sticky);
    g_assert_cmpstr(slots[0].physical_name, ==, "");
    g_assert_cmpstr(slots[1].open_name, ==, "data/db");
    g_assert_cmpstr(slots[1].urls.items[0], ==, "http://example.org/f/db.1");
    g_assert_cmpstr(slots[1].md5, ==, "0123456789abcdef0123456789abcdef");
    g_assert_cmpfloat(slots[1].bytes, ==, 12);
    g_assert_cmpstr(input.command_line, ==, "-a 'b & c'");
    g_assert_cmpfloat(input.fpops, ==, 1.25e21);
    g_assert_cmpint(input.quorum, ==, 2);
    g_assert_cmpint(input.max_errors, ==, 0);
}

static void test_outputs_pair_by_macro(void)
{
    g_autoptr(Arena) arena = arena_new();
    struct output_template output;

    g_assert_true(template_parse_output(
        arena,
        span_of("<file_info><name><OUTFILE_0/></name><max_nbytes>5e6</max_nbytes>"
                "<generated_locally/><url><UPLOAD_URL/></url></file_info>"
                "<file_info><name><OUTFILE_1/></name><gzip_when_done/></file_info><result>"
                "<file_ref><file_name><OUTFILE_1/></file_name><open_name>log</open_name>"
                "<optional>1</optional><no_validate/></file_ref>"
                "<file_ref><file_name><OUTFILE_0/></file_name><open_name>out</open_name></file_ref>"
                "<report_immediately/></result>"),
        &output, NULL));

    const struct output_slot *slots = output.slots.items;
    g_assert_cmpstr(slots[0].open_name, ==, "out");
    g_assert_cmpfloat(slots[0].max_bytes, ==, 5e6);
    g_assert_false(slots[0].optional || slots[0].gzip);
    g_assert_true(slots[1].optional && slots[1].gzip && slots[1].no_validate);
    g_assert_true(output.report_immediately);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/admin-xml/errors", test_errors_name_the_line);
    g_test_add_func("/admin-xml/damaged", test_damaged_files);
    g_test_add_func("/admin-xml/editors", test_files_as_editors_save_them);
    g_test_add_func("/admin-xml/input-template", test_input_template_survives_storing);
    g_test_add_func("/admin-xml/output-template", test_outputs_pair_by_macro);
    return g_test_run();
}
