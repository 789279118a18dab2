#include "model/grant.h"

#include "base/order.h"

void grants_sum(Grants *grants)
{
    size_t count = 0;

    LIST_SORT(*grants, compare_leading_int64);
    LIST_EACH (grant, *grants) {
        if (count > 0 && grants->items[count - 1].id == grant->id)
            grants->items[count - 1].credit += grant->credit;
        else
            grants->items[count++] = *grant;
    }
    grants->count = count;
}
