#include "proto/project_prefs.h"

#include "proto/xml_fields.h"

/* A resource is turned off by its flag, or by <no_rsc> with its type. */
static const struct {
    const char *flag, *type;
    size_t offset;
} resources[] = {
    {"no_cpu", "CPU", offsetof(struct project_prefs, no_cpu)},
    {"no_cuda", "NVIDIA", offsetof(struct project_prefs, no_gpu[GPU_NVIDIA])},
    {"no_cuda", "CUDA", offsetof(struct project_prefs, no_gpu[GPU_NVIDIA])},
    {"no_ati", "ATI", offsetof(struct project_prefs, no_gpu[GPU_AMD])},
    {"no_intel_gpu", "intel_gpu", offsetof(struct project_prefs, no_gpu[GPU_INTEL])},
    {"no_apple_gpu", "apple_gpu", offsetof(struct project_prefs, no_gpu[GPU_APPLE])},
};

/* The member of prefs that the element sets, or NULL. */
static bool *flag_of(const struct element *element, struct project_prefs *prefs)
{
    bool by_type = element_is(element, "no_rsc");

    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++)
        if (by_type ? g_ascii_strcasecmp(element->text, resources[i].type) == 0
                    : element_is(element, resources[i].flag))
            return (bool *)((char *)prefs + resources[i].offset);
    if (by_type || element_is(element, "no_other_gpu"))
        return &prefs->no_gpu[GPU_OTHER];
    return element_is(element, PREFS_BETA_TAG) ? &prefs->allow_beta : NULL;
}

static bool read_preferences(struct arena *arena, const struct element *parent,
                             struct project_prefs *prefs, GError **error)
{
    LIST_EACH (element, parent->children) {
        bool *flag = flag_of(element, prefs), set = true;
        const char *value = flag && !*element->text ? "1" : element->text;

        if (flag && !element_is(element, "no_rsc") && !element_flag(element, &set, error))
            return false;
        if (flag && set)
            *flag = true;
        if (*value)
            *LIST_ADD(arena, prefs->values) = (struct preference){element->tag, value};
        if (*value && element_is(element, PREFS_APP_TAG))
            *LIST_ADD(arena, prefs->apps) = value;
        if (!element_is(element, "venue") && !read_preferences(arena, element, prefs, error))
            return false;
    }
    return true;
}

static bool is_venue(const struct element *element)
{
    return element_is(element, "venue") && element->name && *element->name;
}

static const struct element *parse(struct arena *arena, const char *xml, GError **error)
{
    return xml_file_parse(arena, span_of(xml), "project_preferences", error);
}

bool project_prefs_parse(struct arena *arena, const char *xml, const char *venue,
                         struct project_prefs *prefs_r, GError **error)
{
    *prefs_r = (struct project_prefs){0};
    if (!*xml)
        return true;
    const struct element *root = parse(arena, xml, error);

    if (!root)
        return false;
    LIST_EACH (element, root->children)
        if (is_venue(element) && g_str_equal(element->name, venue))
            return read_preferences(arena, element, prefs_r, error);
    return read_preferences(arena, root, prefs_r, error);
}

bool project_prefs_venues(struct arena *arena, const char *xml, Venues *venues, GError **error)
{
    const struct element *root = parse(arena, xml, error);

    if (!root)
        return false;
    LIST_EACH (element, root->children)
        if (is_venue(element))
            *LIST_ADD(arena, *venues) = element->name;
    return true;
}
