#include "web/host_gpu.h"

#include "policy/budget_evidence.h"
#include "report/story.h"
#include "web/dash.h"

#include <math.h>

struct measurements {
    const struct budget *budget;
    struct evidence evidence;
    int cores_in_force;
    double fpops;        /* of the job to which all times are scaled */
    double unit_seconds; /* of the chart */
};

static double seconds_of(const struct measurements *all, double log_time)
{
    return exp(log_time) * all->fpops;
}

static double plotted(const struct measurements *all, struct level level, bool of_time)
{
    return of_time ? seconds_of(all, level.time) / all->unit_seconds : level.load;
}

static struct level level_of_one(struct budget_sample sample)
{
    struct evidence evidence;

    evidence_gather(&(struct budget){.sample_count = 1, .samples = {sample}}, &evidence);
    return evidence.levels[0];
}

static json_t *group_json(struct web *web, const struct measurements *all,
                          const struct level *level, bool of_time)
{
    json_t *values = json_array();

    for (int i = 0; i < all->budget->sample_count; i++) {
        struct level one = level_of_one(all->budget->samples[i]);

        if (one.cores == level->cores)
            json_array_append_new(values, json_real(plotted(all, one, of_time)));
    }
    return json_pack("{ss sb sf so}", "label",
                     arena_printf(web->arena, "%s free", story_cores(web->arena, level->cores)),
                     "current", level->cores == all->cores_in_force, "mean",
                     plotted(all, *level, of_time), "values", values);
}

static void draw(struct web *web, const struct measurements *all, const char *title,
                 const char *unit, bool of_time)
{
    json_t *groups = json_array();

    for (int i = 0; i < all->evidence.count; i++)
        json_array_append_new(groups, group_json(web, all, &all->evidence.levels[i], of_time));
    html_chart(web, title, json_pack("{ss ss so}", "kind", "dots", "unit", unit, "groups", groups));
}

static void write_table(struct web *web, const struct measurements *all)
{
    const struct level *first = all->evidence.levels;

    html_table(web, "Measurements", "Kept free|>Tasks|>CPUs used|>Task time|>GPU speed");
    for (const struct level *level = first; level < first + all->evidence.count; level++) {
        markup(web, "<tr><td class=\"short\">%s", story_cores(web->arena, level->cores));
        if (level->cores == all->cores_in_force)
            markup(web, " <span class=\"badge\">now</span>");
        markup(web, "</td>");
        html_count(web, level->count);
        markup(web,
               "<td class=\"number\">%.2f</td><td class=\"number\">%s</td>"
               "<td class=\"number\">%.0f%%</td></tr>\n",
               level->load, text_seconds(seconds_of(all, level->time)).text,
               100 * exp(first->time - level->time));
    }
    html_table_end(web);
}

static void write_measurements(struct web *web, const struct budget *budget, int cores_in_force,
                               double job_fpops)
{
    struct measurements all = {.budget = budget, .cores_in_force = cores_in_force};

    evidence_gather(budget, &all.evidence);
    double first_time = all.evidence.levels[0].time;

    all.fpops = job_fpops > 0 ? job_fpops : budget->task_seconds / exp(first_time);
    double seconds = seconds_of(&all, first_time);

    all.unit_seconds = seconds >= 2 * HOUR ? HOUR : seconds >= 120 ? 60 : 1;
    markup(web, "<div class=\"charts\">\n");
    draw(web, &all, "Task time (shorter is better)",
         all.unit_seconds == HOUR ? " h"
         : all.unit_seconds > 1   ? " min"
                                  : " s",
         true);
    draw(web, &all, "CPUs that a task uses to feed the GPU", "", false);
    markup(web, "</div>\n<p class=\"quiet small\">Each dot is one task, and each bar their mean. "
                "Times are scaled to a job of the usual size.</p>\n");
    write_table(web, &all);
}

void host_gpu_write(struct web *web, const struct visit *visit, const struct version *version,
                    const struct gpu *gpu, double job_fpops)
{
    static const char *const tones[] = {
        [TONE_OPEN] = "", [TONE_GOOD] = "good", [TONE_DOUBT] = "warn", [TONE_BAD] = "bad"};
    const struct budget *budget = &visit_find_version(visit, version->id)->budget;
    struct story story = story_of(visit, version, gpu, budget);

    markup(web,
           "<section class=\"card gpu\">\n<h3>%s %d.%02d on <bdi>%s</bdi> <small>%s</small></h3>\n"
           "<p class=\"note answer %s\"><strong>%s</strong> %s</p>\n",
           version->app->title, version->number / 100, version->number % 100, gpu->model,
           version->class_name, tones[story.tone], story.answer, story.grounds);
    markup(web,
           "<div class=\"pair\">\n<div><h4>What “%.3g CPU%s” means</h4><p>%s</p></div>\n"
           "<div><h4>What was decided, and why</h4><p>%s</p></div>\n</div>\n",
           story.ncpus, story.ncpus == 1 ? "" : "s", story.meaning, story.decision);
    if (budget->sample_count)
        write_measurements(web, budget, story.cores, job_fpops);
    markup(web, "</section>\n");
}
