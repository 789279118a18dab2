/* A volunteer's account. */
#pragma once

#include "model/host.h"

#include <stdint.h>

/* Credit granted, and its daily average with a half-life of a week as of average_time. */
struct credit {
    double total, average;
    int64_t average_time;
};

struct preference {
    const char *tag, *value;
};

/* What the volunteer chose for this project. Zeroed, it allows all but beta versions. */
struct project_prefs {
    bool no_cpu, no_gpu[GPU_OTHER + 1];
    bool allow_beta;
    LIST(const char *) apps;        /* the only apps wanted, by name; empty for all */
    LIST(struct preference) values; /* every element that holds text, for plan classes */
};

static inline bool prefs_want_app(const struct project_prefs *prefs, const char *app_name)
{
    LIST_EACH (name, prefs->apps)
        if (g_str_equal(*name, app_name))
            return true;
    return prefs->apps.count == 0;
}

struct account {
    int64_t id;
    const char *authenticator, *name;
    const char *email_hash, *cross_project_id;
    int64_t create_time;
    struct credit credit;
    const char *prefs_xml; /* what goes between the <project_preferences> tags; may be "" */
    struct project_prefs prefs;
    const char *venue;      /* of those of its hosts that have none; may be "" */
    const char *feed_token; /* opens its notices; "" for none */
    /* What goes between the <global_preferences> tags, and its mod_time, which is 0 for none.
     * The scheduler reads the text only for a host that lacks it. */
    const char *global_prefs_xml;
    int64_t global_prefs_time;
    bool banned;
};

/* A weak key is its account's id, '_' and a digest. Gives 0 for any other key. */
static inline int64_t weak_key_owner(const char *key)
{
    size_t digits = strspn(key, G_CSET_DIGITS);

    return key[digits] == '_' ? g_ascii_strtoll(key, NULL, 10) : 0;
}
