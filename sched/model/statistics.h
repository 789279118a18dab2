/* What the published statistics say of an account or a host. */
#pragma once

#include "base/text.h"
#include "model/account.h"

/* A deleted one has only its id and cpid. */
struct listed {
    int64_t id, create_time;
    struct credit credit;
    /* The public id is the MD5 of these two. If email is "", cpid is that already. */
    const char *cpid, *email;
    const char *name;                 /* an account's */
    int64_t account_id, contact_time; /* a host's */
    struct span profile;              /* likewise; may be empty */
};

enum listed_table {
    LISTED_USERS,
    LISTED_HOSTS,
    LISTED_TEAMS, /* there are none, but sites fetch the file */
    LISTED_DELETED_USERS,
    LISTED_DELETED_HOSTS,
    LISTED_TABLES,
};

struct listed_totals {
    int64_t rows[LISTED_TABLES];
    double credit;
};
