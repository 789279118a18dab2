#include "proto/given_prefs.h"

#include "model/venue.h"
#include "proto/prefs_editor.h"
#include "proto/project_prefs.h"
#include "proto/wire.h"
#include "proto/xml_file.h"

#define TAG_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS "_-."
#define TAG_MAX_BYTES 100

/* The last five have their places, which write_set sees to. */
static const char *const reserved_tags[] = {"account",
                                            "authenticator",
                                            "master_url",
                                            "project_name",
                                            "gui_urls",
                                            "project_preferences",
                                            "global_preferences",
                                            "working_global_preferences",
                                            "scheduler_request",
                                            "scheduler_reply",
                                            "cross_project_id",
                                            "global_prefs_source_email_hash",
                                            "time_stats",
                                            "host_info",
                                            "result",
                                            "app_init_data",
                                            "source_project",
                                            "source_scheduler",
                                            "mod_time",
                                            PREFS_SPECIFIC_TAG,
                                            "venue",
                                            NULL};

/* The client or the scheduler writes these itself. */
static const char *const dropped_tags[] = {"source_project", "source_scheduler", "mod_time", NULL};

static bool check_children(const struct element *parent, GError **error);
static void write_element(GString *xml, const struct element *element);

static bool check_element(const struct element *element, GError **error)
{
    size_t length = strspn(element->tag, TAG_CHARACTERS);
    double share;

    if (element->tag[length] || length > TAG_MAX_BYTES ||
        g_strv_contains(reserved_tags, element->tag))
        return element_fail(element, error, "clients cannot take a <%s> here", element->tag);
    if (element_is(element, PREFS_SHARE_TAG) &&
        !(text_parse_real(element->text, &share) && share <= PREFS_MAX_RESOURCE_SHARE))
        return element_fail(element, error, "<%s> takes a number from 0 to %.0f", element->tag,
                            PREFS_MAX_RESOURCE_SHARE);
    if (*element->text && element->children.count > 0)
        return element_fail(element, error, "<%s> holds both text and elements", element->tag);
    return check_children(element, error);
}

static bool check_children(const struct element *parent, GError **error)
{
    LIST_EACH (child, parent->children)
        if (!check_element(child, error))
            return false;
    return true;
}

static void write_group(GString *xml, const char *tag, const struct element *element)
{
    wire_open(xml, tag);
    LIST_EACH (child, element->children)
        write_element(xml, child);
    wire_close(xml, tag);
}

static void write_element(GString *xml, const struct element *element)
{
    if (element->children.count > 0)
        write_group(xml, element->spelling, element);
    else if (*element->text)
        wire_text(xml, element->spelling, element->text, SIZE_MAX);
    else
        wire_flag(xml, element->spelling, true);
}

/* What the old preferences chose for this venue, or for NULL by default. May be NULL. */
static const struct element *old_specific(const struct element *old, const char *venue)
{
    LIST_EACH (set, old->children)
        if (venue && element_is(set, "venue") && g_strcmp0(set->name, venue) == 0)
            return element_child(set, PREFS_SPECIFIC_TAG);
    return element_child(old, PREFS_SPECIFIC_TAG);
}

/* The default set, or a venue's, without the venues in it. old is NULL for global preferences. */
static bool write_set(GString *xml, const struct element *set, const char *venue,
                      const struct element *old, GError **error)
{
    static const struct element empty = {0};
    const struct element *specific = old ? element_child(set, PREFS_SPECIFIC_TAG) : NULL;

    LIST_EACH (element, set->children) {
        bool elsewhere = element == specific || (!venue && element_is(element, "venue"));

        if (elsewhere || g_strv_contains(dropped_tags, element->tag))
            continue;
        if (!check_element(element, error))
            return false;
        write_element(xml, element);
    }
    if (!old)
        return true;
    if (specific && !check_children(specific, error))
        return false;
    /* What is kept is the project's own, and no fault of the manager's. */
    if (!specific)
        specific = old_specific(old, venue);
    write_group(xml, PREFS_SPECIFIC_TAG, specific ? specific : &empty);
    return true;
}

static bool write_venue(GString *xml, const struct element *venue, const struct element *old,
                        GError **error)
{
    if (!venue->name || !*venue->name || !venue_is_name(venue->name))
        return element_fail(venue, error, "a <venue> needs a name of " VENUE_RULE);
    g_string_append_printf(xml, "<venue name=\"%s\">\n", venue->name);
    if (!write_set(xml, venue, venue->name, old, error))
        return false;
    wire_close(xml, "venue");
    return true;
}

static const char *rewrite(struct arena *arena, const struct element *root,
                           const struct element *old, GError **error)
{
    g_autoptr(GString) xml = g_string_new("");

    if (!write_set(xml, root, NULL, old, error))
        return NULL;
    LIST_EACH (element, root->children)
        if (xml->len <= PREFS_MAX_BYTES && element_is(element, "venue") &&
            !write_venue(xml, element, old, error))
            return NULL;
    if (xml->len <= PREFS_MAX_BYTES)
        return arena_text(arena, xml->str);
    fail(error, ERROR_INPUT, "they are over the limit of %d bytes", PREFS_MAX_BYTES);
    return NULL;
}

/* The scheduler reads them at each request, and must not meet a fault there. */
static bool check_readable(struct arena *arena, const char *xml, GError **error)
{
    struct project_prefs prefs;
    Venues venues = {0};

    *LIST_ADD(arena, venues) = "";
    if (!project_prefs_venues(arena, xml, &venues, error))
        return false;
    LIST_EACH (venue, venues)
        if (!project_prefs_parse(arena, xml, *venue, &prefs, error))
            return false;
    return true;
}

bool given_prefs_project(struct arena *arena, const char *given, struct account *account,
                         GError **error)
{
    const char *outer = "project_preferences";
    const struct element *root = xml_file_parse(arena, span_of(given), outer, error);
    const struct element *old =
        root ? xml_file_parse(arena, span_of(account->prefs_xml), outer, error) : NULL;
    const char *xml = old ? rewrite(arena, root, old, error) : NULL;

    if (!xml || !check_readable(arena, xml, error))
        return false;
    account->prefs_xml = xml;
    return true;
}

bool given_prefs_global(struct arena *arena, const char *given, int64_t now,
                        struct account *account, GError **error)
{
    const struct element *root = xml_file_parse(arena, span_of(given), "global_preferences", error);
    const char *xml = root ? rewrite(arena, root, NULL, error) : NULL;
    double time = 0;

    if (!xml)
        return false;
    const struct element *mod_time = element_child(root, "mod_time");

    if (mod_time && !text_parse_real(mod_time->text, &time))
        return element_fail(mod_time, error, "<mod_time> takes a time in Unix seconds");
    account->global_prefs_xml = xml;
    account->global_prefs_time = time >= 1 && time < (double)now ? (int64_t)time : now;
    return true;
}
