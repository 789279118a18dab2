/* What the two formats of a job list share. Only proto/job_*.c include this. */
#pragma once

#include "proto/job_list.h"

struct job_reader {
    FILE *stream;
    struct job_rules rules;
    job_taker *take;
    void *context;
    GString *text;  /* the current line: UTF-8, without its end */
    int64_t line;   /* its number */
    int64_t blamed; /* the line that an error is about; a CSV row may start before `line` */
    bool ended;     /* there is no current line */
};

/* Moves to the next line, or sets `ended`. */
bool job_reader_next(struct job_reader *reader, GError **error);

/* The first character of the current line that is not white space; NUL if it is blank. */
char job_reader_first(const struct job_reader *reader);

/* Checks a job and hands it on. */
bool job_reader_take(struct job_reader *reader, struct listed_job *job, GError **error);

bool job_size_is_key(const char *key);

/* Each reads from the current line to the end. */
bool job_json_read(struct job_reader *reader, GError **error);
bool job_csv_read(struct job_reader *reader, GError **error);
