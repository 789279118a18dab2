/* Streams that pack and unpack gzip. The caller owns the result. Closing it closes `packed`. */
#pragma once

#include <gio/gio.h>

/* Levels run from 1, the fastest, to 9. */
#define GZIP_USUAL (-1)

static inline GOutputStream *gzip_writer(GOutputStream *packed, int level)
{
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, level);

    return g_converter_output_stream_new(packed, G_CONVERTER(gzip));
}

static inline GInputStream *gzip_reader(GInputStream *packed)
{
    g_autoptr(GZlibDecompressor) gunzip = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP);

    return g_converter_input_stream_new(packed, G_CONVERTER(gunzip));
}
