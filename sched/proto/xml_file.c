#include "proto/xml_file.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>

#define MAX_DEPTH 16

struct reader {
    struct arena *arena;
    xmlParserCtxt *parser;
    /* The elements now open, the file itself first. Only the innermost gains children, so the
     * others stay where they are. */
    struct element *open[MAX_DEPTH];
    size_t text_start[MAX_DEPTH];
    int depth;
    GString *text; /* of the open elements, one after another */
    GError *error;
};

const struct element *element_child(const struct element *element, const char *tag)
{
    LIST_EACH (child, element->children)
        if (element_is(child, tag))
            return child;
    return NULL;
}

bool element_fail(const struct element *element, GError **error, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    return fail(error, ERROR_INPUT, "line %d: %s", element->line, cause);
}

static void on_start(void *context, const xmlChar *name, G_GNUC_UNUSED const xmlChar *prefix,
                     G_GNUC_UNUSED const xmlChar *uri, G_GNUC_UNUSED int namespace_count,
                     G_GNUC_UNUSED const xmlChar **namespaces, int attribute_count,
                     G_GNUC_UNUSED int defaulted_count, const xmlChar **attributes)
{
    struct reader *reader = context;

    if (reader->error)
        return;
    struct element *element = LIST_ADD(reader->arena, reader->open[reader->depth]->children);
    char *tag = arena_text(reader->arena, (const char *)name);

    for (char *at = tag; *at; at++)
        *at = g_ascii_tolower(*at);
    *element = (struct element){.tag = tag,
                                .spelling = arena_text(reader->arena, (const char *)name),
                                .line = xmlSAX2GetLineNumber(reader->parser)};
    /* Each is a name, a prefix, a URI, and the start and end of a value. */
    for (int i = 0; i < attribute_count; i++, attributes += 5)
        if (xmlStrEqual(attributes[0], BAD_CAST "name"))
            element->name = arena_copy(reader->arena, (const char *)attributes[3],
                                       (size_t)(attributes[4] - attributes[3]));
    if (reader->depth + 1 == MAX_DEPTH) {
        element_fail(element, &reader->error,
                     "<%s> lies %d elements deep; look above it for some that are not closed", tag,
                     MAX_DEPTH);
        return;
    }
    reader->open[++reader->depth] = element;
    reader->text_start[reader->depth] = reader->text->len;
}

static void on_end(void *context, G_GNUC_UNUSED const xmlChar *name,
                   G_GNUC_UNUSED const xmlChar *prefix, G_GNUC_UNUSED const xmlChar *uri)
{
    struct reader *reader = context;

    if (reader->error)
        return;
    size_t start = reader->text_start[reader->depth];

    reader->open[reader->depth--]->text =
        arena_text(reader->arena, g_strstrip(reader->text->str + start));
    g_string_truncate(reader->text, start);
}

static void on_text(void *context, const xmlChar *text, int length)
{
    struct reader *reader = context;

    if (reader->depth > 0) {
        g_string_append_len(reader->text, (const char *)text, length);
        return;
    }
    for (int i = 0; i < length && !reader->error; i++)
        if (!g_ascii_isspace(text[i]))
            fail(&reader->error, ERROR_INPUT,
                 "line %d: there is text outside any element; a comment goes in <!-- -->",
                 xmlSAX2GetLineNumber(reader->parser));
}

static void on_error(void *context, xmlError *problem)
{
    struct reader *reader = context;
    const struct element *open = reader->open[reader->depth];
    GError **error = &reader->error;

    if (*error || problem->level < XML_ERR_ERROR)
        return;
    g_autofree char *cause = g_strchomp(g_strdelimit(g_strdup(problem->message), "\n", ' '));

    if (problem->code == XML_ERR_TAG_NAME_MISMATCH)
        element_fail(open, error, "<%s> is not closed before the </%s> on line %d", problem->str1,
                     problem->str2, problem->line);
    else if (problem->code == XML_ERR_TAG_NOT_FINISHED)
        element_fail(open, error, "<%s> is not closed before the end of the file", open->tag);
    else if (problem->code == XML_ERR_NAME_REQUIRED ||
             problem->code == XML_ERR_ENTITYREF_SEMICOL_MISSING)
        fail(error, ERROR_INPUT,
             "line %d: a stray < or &; write them as &lt; and &amp;, and use no DOCTYPE",
             problem->line);
    else
        fail(error, ERROR_INPUT, "line %d: %s", problem->line, cause);
}

/* An "external parsed entity" is XML's name for a file with any number of top-level elements. */
static void parse(struct reader *reader, struct span text)
{
    xmlInitParser();
    reader->parser = xmlCreateMemoryParserCtxt(text.bytes, (int)text.length);
    xmlCtxtUseOptions(reader->parser, XML_PARSE_NONET);
    reader->parser->userData = reader;
    *reader->parser->sax = (xmlSAXHandler){
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .cdataBlock = on_text,
        .serror = on_error,
    };
    xmlParseExtParsedEnt(reader->parser);
    if (!reader->error &&
        (reader->depth > 0 || xmlByteConsumed(reader->parser) < (long)text.length))
        fail(&reader->error, ERROR_INPUT, "line %d: this is not text; save the file as UTF-8",
             xmlSAX2GetLineNumber(reader->parser));
    xmlFreeParserCtxt(reader->parser);
}

const struct element *xml_file_parse(struct arena *arena, struct span text, const char *outer,
                                     GError **error)
{
    struct element *file = arena_make(arena, struct element, 1);
    g_autoptr(GString) pending = g_string_new("");
    struct reader reader = {.arena = arena, .open = {file}, .text = pending};

    *file = (struct element){.tag = outer, .text = "", .line = 1};
    if (text.length > XML_FILE_MAX_BYTES)
        element_fail(file, &reader.error, "the file is over the limit of %s",
                     text_bytes(XML_FILE_MAX_BYTES).text);
    else if (text.length > 0)
        parse(&reader, text);
    if (reader.error) {
        g_propagate_error(error, reader.error);
        return NULL;
    }
    return file->children.count == 1 && element_child(file, outer) ? file->children.items : file;
}
