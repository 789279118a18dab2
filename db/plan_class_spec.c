#include "db/plan_class_spec.h"

#include "db/generation.h"
#include "db/sql.h"

static bool store(struct db *db, void *context, GError **error G_GNUC_UNUSED)
{
    const struct span *xml = context;

    sql_add(db, "UPDATE plan_class_spec SET xml = %.*s", SQL_SPAN(*xml));
    db_catalog_changed(db);
    return true;
}

bool db_plan_classes_store(struct db *db, struct span xml, GError **error)
{
    return db_transact(db, store, &xml, error);
}
