# Tender. `make help` lists the targets.

BUILD  ?= build
CFLAGS ?= -O2 -g
COMMA  := ,
JOBS   := -j$(shell nproc) --no-print-directory

LIBRARIES := glib-2.0 gio-unix-2.0 libxml-2.0 libmariadb libcrypto jansson fcgi libxcrypt libcurl
# Expanded on first use, so that `make test` can install pkg-config and the libraries first.
LIB_CFLAGS = $(eval LIB_CFLAGS := \
    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES))))$(LIB_CFLAGS)
LIBS = $(eval LIBS := $(shell pkg-config --libs $(LIBRARIES)) -lcsv -lm)$(LIBS)

MIGRATIONS := -DMIGRATION_NAMES='$(patsubst sql/%.sql,"%"$(COMMA),$(sort $(wildcard sql/*.sql)))'

LANGUAGE  = -std=c17 -D_GNU_SOURCE -pthread -Isched -I. $(LIB_CFLAGS) $(MIGRATIONS)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wmissing-prototypes -Wvla
HARDEN   ?= -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
COMPILE   = $(CC) $(LANGUAGE) $(HARDEN) -fPIE $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK      = $(CC) $(CFLAGS) -pthread -pie -Wl,-z,relro,-z,now,--as-needed $(LDFLAGS)

SOURCES  := $(wildcard sched/*/*.c db/*.c tools/*/*.c)
objects   = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
ARCHIVE  := $(BUILD)/libtender.a
SERVICES := $(patsubst sched/cmd/%.c,$(BUILD)/bin/tender-%,$(wildcard sched/cmd/*.c))
PROGRAMS := $(BUILD)/bin/tender $(SERVICES)
DATA     := $(wildcard sql/*.sql html/* assets/* deploy/*.in)
UNITS    := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
UNIT_AID := $(call objects,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))

install_files = for file in $(1); do install -D -m 644 $$file $(2)/$$file || exit; done

.PHONY: all help docs clean packages
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAMS) $(BUILD)/share/tender ## build tender and its services

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 14

docs: all ## write the pages of the manual that are made from tables
	$(BUILD)/bin/tender manual markdown > docs/commands.md
	$(BUILD)/bin/tender settings --manual > docs/settings.md

clean: ## remove everything built
	rm -rf $(BUILD)

packages: ## install the Debian packages that are missing
	@deploy/install-packages deploy/packages.txt

$(BUILD)/obj/tests/%.o: WARNINGS := -Wall -Wextra
$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(COMPILE) $(WARNINGS) -c $< -o $@

$(BUILD)/obj/db/migrate.o: sql

$(ARCHIVE): $(call objects,$(filter-out sched/cmd/% tools/%,$(SOURCES)))
	@rm -f $@
	@$(AR) qcs $@ $^

define link
@mkdir -p $(@D)
@echo "LINK $@"
@$(LINK) $^ $(LIBS) -o $@
endef

$(BUILD)/bin/tender: $(call objects,$(wildcard tools/*/*.c)) $(ARCHIVE)
	$(link)

# Routes register themselves, so nothing would draw their files from the archive.
$(BUILD)/bin/tender-web: $(call objects,sched/cmd/web.c $(wildcard sched/web/*.c)) $(ARCHIVE)
	$(link)

$(BUILD)/bin/tender-%: $(BUILD)/obj/sched/cmd/%.o $(ARCHIVE)
	$(link)

$(BUILD)/tests/test_%: $(BUILD)/obj/tests/unit/test_%.o $(UNIT_AID) $(ARCHIVE)
	$(link)

# Made afresh when its folders change, so that a file removed there is removed here.
$(BUILD)/share/tender: $(DATA) $(sort $(dir $(DATA)))
	@rm -rf $@
	@$(call install_files,$(DATA),$@)

include deploy/install.mk

# Each part adds what its tests need built to TEST_PROGRAMS.
include $(wildcard tests/*/*.mk)
include tests/checks.mk

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
