/* The applied copy of plan_class_spec.xml. */
#pragma once

#include "db/db.h"

/* Stores the text and moves the catalog generation, in a transaction of its own. */
bool db_plan_classes_store(struct db *db, struct span xml, GError **error);
