/* The columns of upstream's tables that fill the structs of model/old_project.h. */
#pragma once

#include "db/old_table.h"

extern const struct old_column old_app_columns[];
extern const struct old_column old_version_columns[];
extern const struct old_column old_user_columns[];
extern const struct old_column old_host_columns[];
extern const struct old_column old_workunit_columns[];
extern const struct old_column old_result_columns[];
