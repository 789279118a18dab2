/* Upload tokens, headers, and the store of files, in a temporary folder. */
#include "model/task.h"
#include "proto/upload_token.h"
#include "upload/store.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define FILE_BYTES 200000

static struct arena *arena;
static char contents[FILE_BYTES];

static size_t read_span(void *context, char *buffer, size_t bytes)
{
    struct span *rest = context;

    bytes = MIN(bytes, rest->length);
    memcpy(buffer, rest->bytes, bytes);
    *rest = (struct span){rest->bytes + bytes, rest->length - bytes};
    return bytes;
}

/* For a new file that holds the start of `contents`. */
static struct upload_request request_for(size_t bytes)
{
    static size_t files;
    char *md5 = g_compute_checksum_for_data(G_CHECKSUM_MD5, (guchar *)contents, bytes);

    return (struct upload_request){.name = task_output_name(arena, 5000, 1, files++),
                                   .md5 = arena_own(arena, md5, g_free),
                                   .bytes = (int64_t)bytes};
}

/* Returns the error's message, or NULL. */
static const char *send_range(struct upload_request request, int64_t from, int64_t to)
{
    g_autoptr(GError) error = NULL;
    struct span rest = {contents + from, (size_t)(to - from)};

    request.offset = from;
    if (store_receive(arena, &request, (struct upload_source){read_span, &rest}, &error))
        return NULL;
    return arena_text(arena, error->message);
}

static int64_t held(struct upload_request request)
{
    int64_t bytes;

    g_assert_true(store_held_bytes(arena, request.name, &bytes, NULL));
    return bytes;
}

static bool is_published(struct upload_request request)
{
    g_autofree char *stored = NULL;
    size_t length;

    if (!g_file_get_contents(task_output_path(arena, request.name), &stored, &length, NULL))
        return false;
    g_assert_cmpmem(stored, length, contents, (size_t)request.bytes);
    return true;
}

static void test_token_binds_secret_name_and_size(void)
{
    struct upload_token token = upload_token_make("secret", "out_1", 100);

    g_assert_true(upload_token_matches("secret", "out_1", 100, token.text));
    g_assert_false(upload_token_matches("secreT", "out_1", 100, token.text));
    g_assert_false(upload_token_matches("secret", "out_2", 100, token.text));
    g_assert_false(upload_token_matches("secret", "out_1", 101, token.text));
    g_assert_false(upload_token_matches("secret", "out_1", 100, ""));
}

static void test_header(void)
{
    static const char header[] =
        "<data_server_request>\n<file_upload>\n<file_info>\n<name>out_1</name>\n<xml_signature>\n"
        "abc\n.</xml_signature>\n<max_nbytes>9</max_nbytes>\n</file_info>\n<nbytes>7</nbytes>\n"
        "<md5_cksum>b1946ac92492d2347c6235b4d2611184</md5_cksum>\n<offset>2</offset>\n<data>\n";
    struct upload_request request;
    g_autoptr(GString) negative = g_string_new(header);

    g_assert_true(upload_parse(arena, header, &request, NULL));
    g_assert_cmpstr(request.name, ==, "out_1");
    g_assert_cmpstr(request.token, ==, "abc");
    g_assert_true(request.max_bytes == 9 && request.bytes == 7 && request.offset == 2);
    for (size_t length = 0; length < strlen(header); length++)
        g_assert_false(upload_parse(arena, arena_copy(arena, header, length), &request, NULL));
    g_string_replace(negative, "<offset>", "<offset>-", 0);
    g_assert_false(upload_parse(arena, negative->str, &request, NULL));
}

static void test_whole_files(void)
{
    static const size_t sizes[] = {0, 1, 2, 65536, 65537, FILE_BYTES};

    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        struct upload_request request = request_for(sizes[i]);

        g_assert_null(send_range(request, 0, request.bytes));
        g_assert_true(is_published(request));
        g_assert_cmpint(held(request), ==, request.bytes);
    }
}

static void test_resumes_from_any_cut(void)
{
    static const int64_t cuts[] = {0, 1, 65536, 70000, FILE_BYTES - 1};

    for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++) {
        struct upload_request request = request_for(FILE_BYTES);

        g_assert_nonnull(strstr(send_range(request, 0, cuts[i]), "can be resumed"));
        g_assert_cmpint(held(request), ==, cuts[i]);
        g_assert_nonnull(strstr(send_range(request, cuts[i] + 1, FILE_BYTES), "cannot resume"));
        g_assert_false(is_published(request));
        g_assert_null(send_range(request, cuts[i] / (int64_t)(1 + i % 2), FILE_BYTES));
        g_assert_true(is_published(request));
    }
}

static void test_wrong_checksum_starts_again(void)
{
    struct upload_request request = request_for(FILE_BYTES);

    contents[10] ^= 1;
    send_range(request, 0, 100);
    contents[10] ^= 1;
    g_assert_nonnull(strstr(send_range(request, 100, FILE_BYTES), "MD5"));
    g_assert_cmpint(held(request), ==, 0);
    g_assert_false(is_published(request));
    g_assert_null(send_range(request, 0, FILE_BYTES));
}

static void test_published_file_never_changes(void)
{
    struct upload_request first = request_for(100);
    struct upload_request other = request_for(50);

    other.name = first.name;
    g_assert_null(send_range(first, 0, 100));
    g_assert_null(send_range(other, 0, 50));
    g_assert_true(is_published(first));
}

static size_t read_with_rival(void *context, char *buffer, size_t bytes)
{
    const struct upload_request *request = context;

    g_assert_nonnull(strstr(send_range(*request, 0, request->bytes), "in progress"));
    g_assert_cmpint(held(*request), <, request->bytes);
    memcpy(buffer, contents + held(*request), bytes);
    return bytes;
}

static void test_one_writer_at_a_time(void)
{
    struct upload_request request = request_for(FILE_BYTES);
    struct upload_source source = {read_with_rival, &request};

    g_assert_true(store_receive(arena, &request, source, NULL));
    g_assert_true(is_published(request));
}

/* The limit on a file's size stands in for a full disk, up to the very last byte. */
static void test_failed_write_confirms_nothing(void)
{
    static const rlim_t rooms[] = {100000, FILE_BYTES - 1};
    struct rlimit usual;

    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    for (size_t i = 0; i < G_N_ELEMENTS(rooms); i++) {
        struct upload_request request = request_for(FILE_BYTES);

        setrlimit(RLIMIT_FSIZE, &(struct rlimit){rooms[i], usual.rlim_max});
        const char *message = send_range(request, 0, FILE_BYTES);
        setrlimit(RLIMIT_FSIZE, &usual);
        g_assert_nonnull(strstr(message, "cannot write"));
        g_assert_false(is_published(request));
        g_assert_cmpint(held(request), <, FILE_BYTES);
        g_assert_null(send_range(request, held(request), FILE_BYTES));
        g_assert_true(is_published(request));
    }
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

int main(int argc, char **argv)
{
    g_autoptr(Arena) owned = arena = arena_new();
    g_autofree char *folder = g_dir_make_tmp("tender-upload-XXXXXX", NULL);

    for (size_t i = 0; i < FILE_BYTES; i++)
        contents[i] = (char)(i % 251);
    g_test_init(&argc, &argv, NULL);
    g_assert_true(folder && chdir(folder) == 0 && store_prepare(NULL));
    g_test_add_func("/upload/token", test_token_binds_secret_name_and_size);
    g_test_add_func("/upload/header", test_header);
    g_test_add_func("/upload/whole", test_whole_files);
    g_test_add_func("/upload/resume", test_resumes_from_any_cut);
    g_test_add_func("/upload/checksum", test_wrong_checksum_starts_again);
    g_test_add_func("/upload/repeat", test_published_file_never_changes);
    g_test_add_func("/upload/one-writer", test_one_writer_at_a_time);
    g_test_add_func("/upload/failed-write", test_failed_write_confirms_nothing);
    int status = g_test_run();
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return status;
}
