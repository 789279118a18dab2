#include "proto/prefs_editor.h"

#include "base/text.h"

#include <libxml/parser.h>

struct prefs_editor {
    struct arena *arena;
    xmlNode *root, *set; /* set is root, or one of its <venue> elements */
};

static bool node_is(const xmlNode *node, const char *tag)
{
    return node->type == XML_ELEMENT_NODE && xmlStrcasecmp(node->name, BAD_CAST tag) == 0;
}

struct prefs_editor *prefs_editor_new(struct arena *arena, const char *xml, GError **error)
{
    struct prefs_editor *editor = arena_make(arena, struct prefs_editor, 1);
    const char *whole = arena_printf(arena, "<preferences>%s</preferences>", xml);

    xmlInitParser();
    xmlDoc *document = xmlReadMemory(whole, (int)strlen(whole), NULL, "UTF-8",
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (!document) {
        fail(error, ERROR_SYSTEM, "the account's stored preferences are not XML");
        return NULL;
    }
    editor->arena = arena;
    editor->root = xmlDocGetRootElement(arena_own(arena, document, (GDestroyNotify)xmlFreeDoc));
    editor->set = editor->root;
    return editor;
}

static void append_line(xmlNode *parent, xmlNode *node)
{
    xmlAddChild(parent, node);
    xmlNodeAddContent(parent, BAD_CAST "\n");
}

static xmlNode *append_element(xmlNode *parent, const char *tag, const char *text)
{
    xmlNode *element = xmlNewDocRawNode(parent->doc, NULL, BAD_CAST tag, BAD_CAST text);

    append_line(parent, element);
    return element;
}

static void delete_node(xmlNode *node)
{
    xmlUnlinkNode(node);
    xmlFreeNode(node);
}

/* With the line's end, so that repeated edits do not add up. */
static void delete_line(xmlNode *element)
{
    if (element->next && xmlIsBlankNode(element->next))
        delete_node(element->next);
    delete_node(element);
}

static xmlNode *find_venue(const struct prefs_editor *editor, const char *venue)
{
    for (xmlNode *node = xmlFirstElementChild(editor->root); node;
         node = xmlNextElementSibling(node)) {
        xmlChar *name = xmlGetProp(node, BAD_CAST "name");
        bool found = node_is(node, "venue") && xmlStrEqual(name, BAD_CAST venue);

        xmlFree(name);
        if (found)
            return node;
    }
    return NULL;
}

void prefs_choose_venue(struct prefs_editor *editor, const char *venue)
{
    editor->set = editor->root;
    if (!*venue || (editor->set = find_venue(editor, venue)))
        return;
    editor->set = append_element(editor->root, "venue", "\n");
    xmlNewProp(editor->set, BAD_CAST "name", BAD_CAST venue);
    for (xmlNode *node = xmlFirstElementChild(editor->root); node;
         node = xmlNextElementSibling(node))
        if (!node_is(node, "venue"))
            append_line(editor->set, xmlDocCopyNode(node, node->doc, true));
}

void prefs_remove_venue(struct prefs_editor *editor, const char *venue)
{
    for (xmlNode *node; (node = find_venue(editor, venue));)
        delete_line(node);
    editor->set = editor->root;
}

static void remove_all(xmlNode *parent, const char *tag)
{
    for (xmlNode *node = xmlFirstElementChild(parent), *next; node; node = next) {
        next = xmlNextElementSibling(node);
        if (node_is(node, tag))
            delete_line(node);
        else if (!node_is(node, "venue"))
            remove_all(node, tag);
    }
}

static xmlNode *specific_part(xmlNode *set)
{
    for (xmlNode *node = set->children; node; node = node->next)
        if (node_is(node, PREFS_SPECIFIC_TAG))
            return node;
    return append_element(set, PREFS_SPECIFIC_TAG, "\n");
}

void prefs_add(struct prefs_editor *editor, const char *tag, const char *value)
{
    bool for_client = g_str_has_prefix(tag, "no_") || g_str_equal(tag, PREFS_SHARE_TAG);

    append_element(for_client ? editor->set : specific_part(editor->set), tag, value);
}

void prefs_set(struct prefs_editor *editor, const char *tag, const char *value)
{
    bool was_empty = !editor->root->children;

    remove_all(editor->set, tag);
    if (*value)
        prefs_add(editor, tag, value);
    /* Once there have been preferences, some text must go out, or the client keeps the old ones. */
    if (*value || !was_empty)
        specific_part(editor->set);
}

void prefs_set_resources(struct prefs_editor *editor, const struct project_prefs *wanted)
{
    prefs_set(editor, "no_cpu", wanted->no_cpu ? "1" : "");
    prefs_set(editor, "no_cuda", wanted->no_gpu[GPU_NVIDIA] ? "1" : "");
    prefs_set(editor, "no_ati", wanted->no_gpu[GPU_AMD] ? "1" : "");
    prefs_set(editor, "no_intel_gpu", wanted->no_gpu[GPU_INTEL] ? "1" : "");
    /* Clients have no flag for this type. */
    prefs_set(editor, "no_apple_gpu", "");
    prefs_set(editor, "no_rsc", wanted->no_gpu[GPU_APPLE] ? "apple_gpu" : "");
    prefs_set(editor, "no_other_gpu", wanted->no_gpu[GPU_OTHER] ? "1" : "");
}

bool prefs_set_resource_share(struct prefs_editor *editor, const char *text)
{
    double share;

    if (!text_parse_real(text, &share) || share > PREFS_MAX_RESOURCE_SHARE)
        return false;
    prefs_set(editor, PREFS_SHARE_TAG, arena_printf(editor->arena, "%.10g", share));
    return true;
}

const char *prefs_editor_text(struct prefs_editor *editor, GError **error)
{
    xmlBuffer *buffer = arena_own(editor->arena, xmlBufferCreate(), (GDestroyNotify)xmlBufferFree);

    for (xmlNode *node = editor->root->children; node; node = node->next)
        xmlNodeDump(buffer, node->doc, node, 0, false);
    if (xmlBufferLength(buffer) <= PREFS_MAX_BYTES)
        return (const char *)xmlBufferContent(buffer);
    fail(error, ERROR_INPUT, "the preferences would be over the limit of %d bytes",
         PREFS_MAX_BYTES);
    return NULL;
}
