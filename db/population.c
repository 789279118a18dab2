#include "db/population.h"

#include "db/sql.h"

bool db_population(struct db *db, struct population *population_r, GError **error)
{
    return sql_query_int(db, &population_r->accounts, error, "SELECT COUNT(*) FROM account") &&
           sql_query_int(db, &population_r->hosts, error, "SELECT COUNT(*) FROM host");
}
