#include "proto/version_xml.h"

#include "model/file_name.h"
#include "proto/xml_fields.h"

struct listed_file {
    struct version_file file;
    bool gzip;
};

#define VERSION(tag, type, member)                                                                 \
    {                                                                                              \
        tag, type, offsetof(struct version, member), 0                                             \
    }
#define LISTED(tag, type, member)                                                                  \
    {                                                                                              \
        tag, type, offsetof(struct listed_file, member), 0                                         \
    }

static const struct field version_fields[] = {
    VERSION("dont_throttle", FIELD_FLAG, dont_throttle),
    VERSION("needs_network", FIELD_FLAG, needs_network),
    VERSION("is_wrapper", FIELD_FLAG, is_wrapper),
    VERSION("beta", FIELD_FLAG, beta),
    VERSION("file_prefix", FIELD_TEXT, file_prefix),
    VERSION("api_version", FIELD_TEXT, api_version),
    SKIPPED("file"),
    {0},
};

static const struct field file_fields[] = {
    LISTED("physical_name", FIELD_TEXT, file.name),
    LISTED("logical_name", FIELD_TEXT, file.open_name),
    LISTED("main_program", FIELD_FLAG, file.main_program),
    LISTED("copy_file", FIELD_FLAG, file.copy_file),
    LISTED("gzip", FIELD_FLAG, gzip),
    LISTED("url", FIELD_TEXTS, file.urls),
    {0},
};

static bool read_file(struct arena *arena, const struct element *element, struct version *version,
                      GError **error)
{
    struct listed_file listed = {.file = {.name = "", .open_name = ""}};

    if (!fields_read(arena, element, file_fields, &listed, error))
        return false;
    if (!file_is_physical_name(listed.file.name))
        return element_fail(element, error, "\"%s\" cannot be a <physical_name>; %s",
                            listed.file.name, NAME_RULE);
    LIST_EACH (url, listed.file.urls)
        if (!file_is_url(*url))
            return element_fail(element, error, "clients cannot fetch \"%s\"; %s", *url, URL_RULE);
    if (!*listed.file.open_name)
        listed.file.open_name = listed.file.name;
    listed.file.gzipped_bytes = listed.gzip;
    *LIST_ADD(arena, version->files) = listed.file;
    return true;
}

bool version_xml_parse(struct arena *arena, struct span text, struct version *version,
                       GError **error)
{
    const struct element *root = xml_file_parse(arena, text, "version", error);

    if (!root || !fields_read(arena, root, version_fields, version, error))
        return false;
    LIST_EACH (element, root->children)
        if (element_is(element, "file") && !read_file(arena, element, version, error))
            return false;
    return true;
}
