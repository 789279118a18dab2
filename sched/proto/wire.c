#include "proto/wire.h"

void wire_start(GString *xml, const char *tag)
{
    g_string_append_c(xml, '<');
    g_string_append(xml, tag);
    g_string_append_c(xml, '>');
}

void wire_open(GString *xml, const char *tag)
{
    wire_start(xml, tag);
    g_string_append_c(xml, '\n');
}

void wire_close(GString *xml, const char *tag)
{
    g_string_append_c(xml, '<');
    g_string_append_c(xml, '/');
    g_string_append(xml, tag);
    g_string_append_c(xml, '>');
    g_string_append_c(xml, '\n');
}

void wire_int(GString *xml, const char *tag, int64_t value)
{
    wire_start(xml, tag);
    text_append_int(xml, value);
    wire_close(xml, tag);
}

void wire_real(GString *xml, const char *tag, double value)
{
    wire_start(xml, tag);
    text_append_real(xml, value);
    wire_close(xml, tag);
}

void wire_flag(GString *xml, const char *tag, bool set)
{
    if (!set)
        return;
    g_string_append_c(xml, '<');
    g_string_append(xml, tag);
    g_string_append(xml, "/>\n");
}

/* What stands for a byte, or NULL if it stands for itself. */
static const char *escape_of(char byte)
{
    switch (byte) {
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '&':
        return "&amp;";
    case '\r':
        return "&#13;";
    case '\t':
    case '\n':
        return NULL;
    default:
        return (guchar)byte < ' ' ? "?" : NULL;
    }
}

void wire_append_text(GString *xml, const char *text, size_t max_bytes)
{
    const char *unwritten = text;
    const char *at = text;

    for (; *at; at++) {
        const char *escape = escape_of(*at);
        size_t bytes = escape ? strlen(escape) : 1;

        if (bytes > max_bytes)
            break;
        max_bytes -= bytes;
        if (escape) {
            g_string_append_len(xml, unwritten, at - unwritten);
            g_string_append(xml, escape);
            unwritten = at + 1;
        }
    }
    while (at > unwritten && (*at & 0xC0) == 0x80)
        at--;
    g_string_append_len(xml, unwritten, at - unwritten);
}

void wire_text(GString *xml, const char *tag, const char *text, size_t max_bytes)
{
    wire_start(xml, tag);
    wire_append_text(xml, text, max_bytes);
    wire_close(xml, tag);
}

void wire_block(GString *xml, const char *tag, const char *lines)
{
    wire_open(xml, tag);
    g_string_append(xml, lines);
    if (xml->str[xml->len - 1] != '\n')
        g_string_append_c(xml, '\n');
    wire_close(xml, tag);
}
