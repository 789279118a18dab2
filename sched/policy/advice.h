/* What a host is told besides its tasks: why a resource got none, and when to come back. */
#pragma once

#include "policy/demand.h"

/* Returns false if the host asks for no work, or asks too soon
 * after the last time, which is then noted as each resource's refusal. */
bool advice_admit(struct visit *visit, struct demand *demands, size_t count);

/* Notes why none of a choice's versions can be sent. */
void advice_note_choice(struct demand *demand, const struct choice *choice);

/* Puts the deciding reasons first among the reply's messages, lists the resources that the project
 * cannot use, sets the delay, and calls the host back if it was left without work. */
void advice_give(struct visit *visit, struct demand *demands, size_t count);
