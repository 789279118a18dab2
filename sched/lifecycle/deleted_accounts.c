/* Erases what deleted accounts leave behind, one account a round. */
#include "account/erase.h"
#include "lifecycle/duties.h"

bool deleted_accounts(struct round *round, GError **error)
{
    struct deletion deletion;

    if (!db_deletion_due(round->db, round->now, &deletion, error))
        return false;
    round->again = deletion.account_id;
    return !deletion.account_id || erase_sweep(round->db, deletion, error);
}
