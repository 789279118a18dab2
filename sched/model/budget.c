/* The stored form of a budget:
 *
 *     FORMAT, the number of fields, the fields, the samples
 *
 * A field is a signed LEB128-style number (zigzag), a real in thousandths. A sample is three 16-bit
 * numbers, low byte first, and one byte. New fields go at the end of the table: those that older
 * bytes lack read as 0, and those that a later release added are skipped. */
#include "model/budget.h"

#include <math.h>
#include <stddef.h>

#define FORMAT 1
#define REAL_SCALE 1000.0
#define MAX_REAL 1e12
#define MAX_COUNT 1000000
#define SAMPLE_BYTES 7
#define MAX_NUMBER_BYTES 10

enum kind {
    REAL,
    COUNT,
    FLAG
};

#define FIELD(member)                                                                              \
    {                                                                                              \
        offsetof(struct budget, member), _Generic(((struct budget *)NULL)->member, double          \
                                                  : REAL, int                                      \
                                                  : COUNT, bool                                    \
                                                  : FLAG)                                          \
    }

static const struct field {
    size_t offset;
    enum kind kind;
} fields[] = {
    FIELD(load),
    FIELD(cores),
    FIELD(ncpus),
    FIELD(settled),
    FIELD(stale),
    FIELD(origin),
    FIELD(task_seconds),
    FIELD(class_ncpus),
    FIELD(class_pinned),
    FIELD(told_ncpus),
    FIELD(voted_load),
    FIELD(voted_ncpus),
    FIELD(client.sent_ncpus),
    FIELD(client.sent_gpus),
    FIELD(client.echoed_ncpus),
    FIELD(client.missed_update),
    FIELD(client.overridden),
    FIELD(client.tasks),
    FIELD(client.unsure_results),
    FIELD(client.last_cores),
    FIELD(trial.cores),
    FIELD(trial.samples),
    FIELD(trial.slowdown),
    FIELD(trial.tasks_to_send),
    FIELD(trial.rechecking),
    FIELD(trial.effort),
    FIELD(trial.strain),
    FIELD(trial.credit_seconds),
    FIELD(settled_time),
    FIELD(settled_load),
    FIELD(client.echoed_gpus),
    FIELD(client.job_ncpus),
};

static int64_t field_get(const struct budget *budget, const struct field *field)
{
    const void *place = (const char *)budget + field->offset;

    if (field->kind == REAL)
        return llround(CLAMP(*(const double *)place, -MAX_REAL, MAX_REAL) * REAL_SCALE);
    return field->kind == COUNT ? *(const int *)place : *(const bool *)place;
}

static void field_set(struct budget *budget, const struct field *field, int64_t value)
{
    void *place = (char *)budget + field->offset;

    if (field->kind == REAL)
        *(double *)place = (double)value / REAL_SCALE;
    else if (field->kind == COUNT)
        *(int *)place = (int)CLAMP(value, 0, MAX_COUNT);
    else
        *(bool *)place = value != 0;
}

static uint8_t *put_number(uint8_t *at, int64_t value)
{
    uint64_t bits = value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1;

    for (; bits >= 0x80; bits >>= 7)
        *at++ = (uint8_t)(bits | 0x80);
    *at++ = (uint8_t)bits;
    return at;
}

/* Returns NULL if the number does not end in time. */
static const uint8_t *take_number(const uint8_t *at, const uint8_t *end, int64_t *value_r)
{
    uint64_t bits = 0;

    for (int shift = 0; at < end && shift < 64; shift += 7) {
        bits |= (uint64_t)(*at & 0x7f) << shift;
        if (*at++ < 0x80) {
            *value_r = (int64_t)(bits & 1 ? ~(bits >> 1) : bits >> 1);
            return at;
        }
    }
    return NULL;
}

static uint8_t *put_16(uint8_t *at, uint16_t value)
{
    *at++ = (uint8_t)value;
    *at++ = (uint8_t)(value >> 8);
    return at;
}

static uint16_t get_16(const uint8_t *at)
{
    return (uint16_t)(at[0] | at[1] << 8);
}

void budget_encode(const struct budget *budget, GString *bytes)
{
    uint8_t buffer[2 + G_N_ELEMENTS(fields) * MAX_NUMBER_BYTES + BUDGET_MAX_SAMPLES * SAMPLE_BYTES];
    uint8_t *at = buffer;
    bool blank = budget->sample_count == 0;

    *at++ = FORMAT;
    *at++ = G_N_ELEMENTS(fields);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        int64_t value = field_get(budget, &fields[i]);

        blank = blank && value == 0;
        at = put_number(at, value);
    }
    for (int i = 0; i < budget->sample_count; i++) {
        const struct budget_sample *sample = &budget->samples[i];

        at = put_16(at, sample->task_tag);
        at = put_16(at, (uint16_t)sample->log_time);
        at = put_16(at, sample->load);
        *at++ = sample->cores;
    }
    if (!blank)
        g_string_append_len(bytes, (const char *)buffer, at - buffer);
}

static bool decode(const uint8_t *at, const uint8_t *end, struct budget *budget)
{
    if (*at++ != FORMAT)
        return false;
    for (size_t i = 0, count = *at++; i < count; i++) {
        int64_t value;

        at = take_number(at, end, &value);
        if (!at)
            return false;
        if (i < G_N_ELEMENTS(fields))
            field_set(budget, &fields[i], value);
    }
    if ((end - at) % SAMPLE_BYTES || end - at > BUDGET_MAX_SAMPLES * SAMPLE_BYTES)
        return false;
    for (; at < end; at += SAMPLE_BYTES)
        budget->samples[budget->sample_count++] =
            (struct budget_sample){get_16(at), (int16_t)get_16(at + 2), get_16(at + 4), at[6]};
    return true;
}

void budget_decode(struct span bytes, struct budget *budget_r)
{
    const uint8_t *start = (const uint8_t *)bytes.bytes;

    *budget_r = (struct budget){0};
    if (bytes.length >= 2 && !decode(start, start + bytes.length, budget_r))
        *budget_r = (struct budget){0};
}
