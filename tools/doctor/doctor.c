/* `tender doctor`: runs the checks, and prints their findings. */
#include "tools/doctor/doctor.h"

#include "base/layout.h"
#include "proto/address.h"
#include "proto/settings_file.h"
#include "tools/cli/output.h"
#include "tools/cli/session.h"

static char *ca_file, *least_free;

static G_GNUC_PRINTF(5, 0) void record(struct exam *exam, const char *check, const char *status,
                                       const char *fix, const char *format, va_list args)
{
    g_autofree char *raw = g_strdup_vprintf(format, args);
    g_autofree char *message = text_printable(span_of(raw), false);

    json_array_append_new(exam->findings,
                          json_pack("{ss ss ss so?}", "check", check, "status", status, "message",
                                    message, "fix", fix ? cell_from_text(fix) : NULL));
    if (exam->cli->json)
        return;
    output_text("%-8s %-12s %s", status, check, message);
    if (fix)
        output_text("%-21s %s", "", fix);
}

void doctor_pass(struct exam *exam, const char *check, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    record(exam, check, "ok", NULL, format, args);
    va_end(args);
}

void doctor_warn(struct exam *exam, const char *check, const char *fix, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    record(exam, check, "warning", fix, format, args);
    va_end(args);
    exam->warnings++;
}

void doctor_fail(struct exam *exam, const char *check, const char *fix, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    record(exam, check, "failed", fix, format, args);
    va_end(args);
    exam->failures++;
}

static bool choose_project(struct exam *exam, GError **error)
{
    struct cli *cli = exam->cli;
    struct settings *settings = arena_make(cli->arena, struct settings, 1);
    const char *applied = cli_path(cli, PATH_APPLIED_SETTINGS);

    if (cli->arg_count)
        return (exam->url = address_clean_url(cli->arena, cli->args[0], error));
    if (!session_check_folder(cli, error) ||
        !settings_read(cli->arena,
                       g_file_test(applied, G_FILE_TEST_EXISTS) ? applied
                                                                : cli_path(cli, PATH_SETTINGS),
                       settings, error))
        return false;
    exam->settings = settings;
    exam->url = settings->project.url;
    return true;
}

static bool run_doctor(struct cli *cli, GError **error)
{
    struct exam exam = {.cli = cli, .ca_file = ca_file, .least_free_bytes = GIGABYTE};

    if (least_free && !text_parse_bytes(least_free, &exam.least_free_bytes))
        return fail(error, ERROR_INPUT, "--min-free takes a size such as 20G");
    if (!choose_project(&exam, error))
        return false;
    exam.findings = json_array();
    if (exam.settings)
        doctor_check_machine(&exam);
    if (doctor_check_server(&exam) && cli->catalog)
        doctor_check_downloads(&exam);
    output_line(
        cli,
        json_pack("{ss sb so}", "url", exam.url, "ok", !exam.failures, "findings", exam.findings),
        "\nFailures: %d. Warnings: %d.%s", exam.failures, exam.warnings,
        exam.settings ? "" : " On the server, `tender -C DIR doctor` checks more.");
    return !exam.failures;
}

static const GOptionEntry options[] = {
    {"ca", 0, 0, G_OPTION_ARG_FILENAME, &ca_file, "Also trust this CA, as your clients do", "FILE"},
    {"min-free", 0, 0, G_OPTION_ARG_STRING, &least_free,
     "The least free disk space that passes (1G)", "SIZE"},
    {0},
};

COMMAND(doctor, .name = "doctor", .arguments = "[URL]", .max_args = 1,
        .summary = "Check a project as a client would, and say how to fix what is wrong",
        .details =
            "With a URL it needs no project folder, and can run on any machine. Without one it\n"
            "also checks the folder, the database and the apps' files. It changes nothing.\n"
            "The exit status is 1 if a check fails.",
        .examples = "tender -C myproject doctor\ntender doctor https://example.org/",
        .options = options, .run = run_doctor);
