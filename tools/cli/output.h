/* What commands print. A command builds its data once, as JSON, and these show it either way.
 * Text for a terminal has its control characters replaced. Each call takes over the value. */
#pragma once

#include "report/cell.h"
#include "report/inquiry.h"
#include "tools/cli/cli.h"

/* Prints value as JSON with --json, and otherwise the formatted line. */
void output_line(const struct cli *cli, json_t *value, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints an array of objects as JSON or as a table; if_empty stands in for a table of no rows. */
void output_table(const struct cli *cli, json_t *rows, const struct column *columns,
                  const char *if_empty);

/* Prints value as JSON, or else has show print it with the text_ calls below. */
void output_with(const struct cli *cli, json_t *value, void (*show)(const json_t *value));
void output_text_table(const json_t *rows, const struct column *columns);
void output_text_fields(const json_t *object, const struct column *fields); /* "Heading  value" */
void output_text(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A line on standard error: "tender: warning: ...". */
void output_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Progress on standard error, from the first second on and at most once a second. total may be 0.
 */
void output_progress(const char *what, int64_t done, int64_t total);

/* For the functions of report/, which then show their progress in that way. */
#define CLI_INQUIRY(cli)                                                                           \
    (&(struct inquiry){(cli)->db, (cli)->arena, (cli)->catalog, (cli)->dir, output_progress})
