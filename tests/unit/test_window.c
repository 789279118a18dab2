/* The window in shared memory, with the feeder's side and the schedulers' in one program. */
#include "base/layout.h"
#include "cache/segment.h"
#include "cache/stock.h"
#include "cache/window.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdatomic.h>
#include <unistd.h>

struct rig {
    char *dir, *path;
    struct window *window;
    struct window_lane *lane;
    size_t taken, evicted;
    bool evicting;
};

static void rig_start(struct rig *rig, const void *unused G_GNUC_UNUSED)
{
    rig->dir = g_dir_make_tmp("tender-window-XXXXXX", NULL);
    rig->path = g_build_filename(rig->dir, PATH_WINDOW, NULL);
    g_autofree char *run = g_path_get_dirname(rig->path);
    g_mkdir(run, 0700);
    rig->window = window_new(rig->path, NULL);
    rig->lane = window_open_lane(rig->window, &(struct lane_key){.app_id = 7});
    g_assert_true(window_end_pass(rig->window, NULL));
}

static void rig_stop(struct rig *rig, const void *unused G_GNUC_UNUSED)
{
    g_autofree char *run = g_path_get_dirname(rig->path);

    window_free(rig->window);
    g_remove(rig->path);
    g_remove(run);
    g_remove(rig->dir);
    g_free(rig->path);
    g_free(rig->dir);
}

/* Of a length that follows from the id, so that texts take one block or many. */
static char *args_of(int64_t task_id)
{
    return g_strnfill((size_t)(task_id * 37 % 700), (char)('a' + task_id % 26));
}

static bool add(struct rig *rig, int64_t task_id)
{
    g_autofree char *args = args_of(task_id);

    return window_add(rig->window, rig->lane, &(struct job_brief){.task_id = task_id},
                      &(struct job_text){"name", args, "inputs"}, NULL);
}

static bool keep(void *tag G_GNUC_UNUSED, void *rig)
{
    return !((struct rig *)rig)->evicting;
}

static void left(void *tag G_GNUC_UNUSED, int64_t task_id G_GNUC_UNUSED, bool taken, void *context)
{
    struct rig *rig = context;

    ++*(taken ? &rig->taken : &rig->evicted);
}

static void sweep(struct rig *rig)
{
    window_sweep(rig->window, rig->lane, &(struct window_sweep){keep, left, rig});
    window_offer(rig->lane, false);
}

static bool has_remainder(const struct job_brief *job, void *divisor)
{
    return !divisor || job->task_id % GPOINTER_TO_INT(divisor) != 0;
}

/* Returns the task claimed, or 0. With a divisor, its multiples do not suit. */
static int64_t take(struct stock *stock, int divisor)
{
    g_autoptr(Arena) arena = arena_new();
    struct job_source source = stock_source(stock);
    struct job_brief job;
    struct job_text text;

    if (!source.take(stock, stock_lanes(stock)->pdata[0], has_remainder, GINT_TO_POINTER(divisor),
                     arena, &job, &text))
        return 0;
    g_autofree char *args = args_of(job.task_id);
    g_assert_cmpstr(text.name, ==, "name");
    g_assert_cmpstr(text.args, ==, args);
    g_assert_cmpstr(text.inputs, ==, "inputs");
    return job.task_id;
}

static struct stock *open_stock(const struct rig *rig, bool look_only)
{
    struct stock *stock = stock_new(rig->dir, look_only);

    g_assert_true(stock_refresh(stock));
    return stock;
}

static void test_a_rollback_offers_again(struct rig *rig, const void *unused G_GNUC_UNUSED)
{
    g_autoptr(Stock) one = open_stock(rig, false);
    g_autoptr(Stock) other = open_stock(rig, false);

    for (int id = 1; id <= 3; id++)
        add(rig, id);
    g_assert_cmpint(take(one, 0), ==, 1);
    g_assert_cmpint(take(one, 2), ==, 3);
    g_assert_cmpint(take(other, 0), ==, 2);
    g_assert_cmpint(take(other, 0), ==, 0);
    struct claims *claims = stock_seal(one);
    claims_drop(claims, 3);
    claims_settle(claims, false);
    g_assert_cmpint(take(other, 0), ==, 1);
    g_assert_cmpint(take(other, 0), ==, 0);
}

static void test_the_claims_of_the_dead_are_freed(struct rig *rig, const void *unused G_GNUC_UNUSED)
{
    struct stock *dying = open_stock(rig, false);
    g_autoptr(Stock) living = open_stock(rig, false);

    add(rig, 1);
    g_assert_cmpint(take(dying, 0), ==, 1);
    sweep(rig);
    g_assert_cmpint(take(living, 0), ==, 0);
    stock_free(dying);
    sweep(rig);
    g_assert_cmpint(take(living, 0), ==, 1);
}

static void test_looking_claims_nothing(struct rig *rig, const void *unused G_GNUC_UNUSED)
{
    g_autoptr(Stock) looking = open_stock(rig, true);
    g_autoptr(Stock) real = open_stock(rig, false);

    add(rig, 1);
    g_assert_cmpint(take(looking, 0), ==, 1);
    g_assert_cmpint(take(looking, 0), ==, 0);
    g_assert_cmpint(take(real, 0), ==, 1);
}

static void test_all_cells_come_back(struct rig *rig, const void *unused G_GNUC_UNUSED)
{
    int64_t added = 0;

    while (add(rig, added + 1))
        added++;
    g_assert_cmpuint(window_free_cells(rig->window), <, 6);
    rig->evicting = true;
    sweep(rig);
    g_assert_cmpint(rig->evicted, ==, added);
    g_assert_cmpuint(window_free_cells(rig->window), ==, WINDOW_CELLS);
}

static void test_damaged_text_is_never_sent(struct rig *rig, const void *unused G_GNUC_UNUSED)
{
    g_autoptr(Stock) stock = open_stock(rig, false);
    g_autofree char *contents = NULL;
    size_t length;

    add(rig, 1);
    g_assert_true(g_file_get_contents(rig->path, &contents, &length, NULL));
    int file = open(rig->path, O_WRONLY);
    g_assert_cmpint(pwrite(file, "X", 1, (char *)memmem(contents, length, "inputs", 6) - contents),
                    ==, 1);
    close(file);
    g_assert_true(window_is_sound(rig->window));
    g_assert_cmpint(take(stock, 0), ==, 0);
    g_assert_false(window_is_sound(rig->window));
}

#define DAMAGE_JOBS 3

static void flip(int file, size_t offset, unsigned char bits)
{
    unsigned char byte;

    g_assert_cmpint(pread(file, &byte, 1, (off_t)offset), ==, 1);
    byte ^= bits;
    g_assert_cmpint(pwrite(file, &byte, 1, (off_t)offset), ==, 1);
}

static bool fits_any_host(const struct job_brief *job, void *unused G_GNUC_UNUSED)
{
    return job->size.fpops == 0 && job->size.memory_bytes == 0 && job->size.disk_bytes == 0;
}

/* Returns how many jobs a scheduler can get. All must be right. */
static int count_offered(const struct rig *rig)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Stock) stock = open_stock(rig, false);
    struct job_source source = stock_source(stock);
    struct job_brief job;
    struct job_text text;
    int count = 0;

    for (guint i = 0; i < stock_lanes(stock)->len; i++) {
        struct lane *lane = stock_lanes(stock)->pdata[i];
        struct lane_key key = {.app_id = 7};

        g_assert_cmpmem(&lane->key, sizeof key, &key, sizeof key);
        while (fits_any_host(&(struct job_brief){.size = source.smallest(lane)}, NULL) &&
               source.take(stock, lane, fits_any_host, NULL, arena, &job, &text)) {
            g_autofree char *args = args_of(job.task_id);

            g_assert_true(job.task_id >= 1 && job.task_id <= DAMAGE_JOBS && !job.batch_id);
            g_assert_cmpstr(text.args, ==, args);
            count++;
        }
    }
    return count;
}

/* Returns whether the damage was noticed. If it was not, it must be harmless. */
static bool try_damage(size_t offset, unsigned char bits)
{
    struct rig rig = {0};

    rig_start(&rig, NULL);
    for (int id = 1; id <= DAMAGE_JOBS; id++)
        add(&rig, id);
    sweep(&rig);
    int file = open(rig.path, O_RDWR);
    flip(file, offset, bits);
    close(file);

    window_inspect(rig.window);
    if (window_is_sound(rig.window) && window_lane_activity(rig.lane).claimed)
        sweep(&rig);
    int offered = count_offered(&rig);
    bool noticed = !window_is_sound(rig.window);
    if (!noticed && offered != DAMAGE_JOBS)
        g_error("bits %#x at byte %zu hide a job", bits, offset);
    rig_stop(&rig, NULL);
    return noticed;
}

static void test_no_damaged_byte_hides_or_changes_a_job(void)
{
    static const struct {
        size_t offset, bytes;
    } places[] = {
        {0, offsetof(struct segment, lanes) + sizeof(struct shared_lane) + sizeof(uint32_t)},
        {offsetof(struct segment, slots[2]), sizeof(struct shared_slot)},
        {offsetof(struct segment, blocks[2]), 16},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        int noticed = 0;

        for (size_t byte = 0; byte < places[i].bytes; byte++)
            noticed += try_damage(places[i].offset + byte, (unsigned char)(1 + byte * 37 % 255));
        g_assert_cmpint(noticed, >, 0);
    }
    for (unsigned char state_bits = 1; state_bits <= 3; state_bits++)
        try_damage(offsetof(struct segment, slots[2].word), state_bits);
}

#define RACE_JOBS 40000
#define RACE_THREADS 3

struct race {
    struct rig *rig;
    atomic_int seeds, committed;
    atomic_char times_taken[RACE_JOBS + 1];
};

static void *race_to_claim(void *data)
{
    struct race *race = data;
    g_autoptr(Stock) stock = open_stock(race->rig, false);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)race->seeds++);

    while (race->committed < RACE_JOBS) {
        int64_t ids[4];
        bool commit = g_rand_int_range(random, 0, 4) > 0;

        for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
            ids[i] = take(stock, g_rand_int_range(random, 0, 5));
        claims_settle(stock_seal(stock), commit);
        for (size_t i = 0; commit && i < G_N_ELEMENTS(ids); i++) {
            race->times_taken[ids[i]]++;
            race->committed += ids[i] != 0;
        }
        if (!ids[0])
            g_usleep(50);
    }
    return NULL;
}

static void test_each_job_is_taken_once(struct rig *rig, const void *unused G_GNUC_UNUSED)
{
    g_autofree struct race *race = g_new0(struct race, 1);
    GThread *threads[RACE_THREADS];
    int64_t added = 0;

    race->rig = rig;
    for (int i = 0; i < RACE_THREADS; i++)
        threads[i] = g_thread_new("claimer", race_to_claim, race);
    while (rig->taken < RACE_JOBS) {
        while (added < RACE_JOBS && added - (int64_t)rig->taken < 200)
            g_assert_true(add(rig, ++added));
        sweep(rig);
        window_inspect(rig->window);
        g_assert_true(window_is_sound(rig->window));
        g_usleep(50);
    }
    for (int i = 0; i < RACE_THREADS; i++)
        g_thread_join(threads[i]);
    for (int id = 1; id <= RACE_JOBS; id++)
        g_assert_cmpint(race->times_taken[id], ==, 1);
}

#define ADD(name) g_test_add("/window/" #name, struct rig, NULL, rig_start, test_##name, rig_stop)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(a_rollback_offers_again);
    ADD(the_claims_of_the_dead_are_freed);
    ADD(looking_claims_nothing);
    ADD(all_cells_come_back);
    ADD(damaged_text_is_never_sent);
    g_test_add_func("/window/any_damage", test_no_damaged_byte_hides_or_changes_a_job);
    ADD(each_job_is_taken_once);
    return g_test_run();
}
