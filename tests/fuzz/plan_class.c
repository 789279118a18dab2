/* Any bytes as plan_class_spec.xml. */
#include "model/plan_class.h"
#include "fuzz.h"
#include "proto/plan_class_spec.h"

static void check_class(const struct plan_class *plan)
{
    g_assert_true(plan_class_is_name(plan->name));
    g_assert_true(plan->refusal_chance >= 0 && plan->refusal_chance <= 1);
    assert_amount(plan->min_cpus);
    assert_amount(plan->gpu_memory_mb);
    assert_amount(plan->flops_scale);
    if (plan_class_is_gpu(plan)) {
        assert_amount(plan_class_start_ncpus(plan));
        g_assert_cmpfloat(plan->gpus, !=, 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const seeded_names[] = {"cuda_new", "mt"};
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const struct plan_classes *classes =
        plan_classes_parse(arena, (struct span){(const char *)data, size}, &error);

    assert_taken_or_explained(classes, error, "line ");
    for (size_t i = 0; classes && i < G_N_ELEMENTS(seeded_names); i++) {
        const struct plan_class *plan = plan_classes_find(classes, arena, seeded_names[i]);

        if (plan)
            check_class(plan);
    }
    return 0;
}
