/* The number of this release. */
#pragma once

#define TENDER_VERSION "0.1.0"
