# `make test` and `make lint`.

.PHONY: test test-programs unit sanitized lint lint-c lint-layers lint-scripts format

PYTEST := /usr/bin/python3 -m pytest -q -p no:cacheprovider
# Much of the time goes in waiting for real clients and servers, so three files run at once.
AT_ONCE := -n 3 --dist loadfile
SANITIZE := BUILD=$(BUILD)/sanitized HARDEN= \
    CFLAGS='-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow \
    -fno-sanitize-recover=all'

test: packages ## set up, build, and run every test
	@$(MAKE) $(JOBS) test-programs unit fuzz-short races
	TENDER_BUILD=$(BUILD) $(PYTEST) $(AT_ONCE) tests/e2e
	@$(MAKE) $(JOBS) test-mysql
	@$(MAKE) $(JOBS) $(SANITIZE) sanitized

test-programs: all $(TEST_PROGRAMS)

unit: $(UNITS) ## run the unit tests alone
	@for unit in $(UNITS); do \
	    $$unit > $$unit.log 2>&1 || { cat $$unit.log; exit 1; }; \
	    echo "$$unit: $$(grep -c '^ok' $$unit.log) passed"; done

sanitized: test-programs unit
	TENDER_BUILD=$(BUILD) $(PYTEST) $(AT_ONCE) -m 'not slow' tests/e2e

TEST_C  := $(wildcard tests/*/*.c)
HEADERS := $(wildcard sched/*/*.h db/*.h tools/*/*.h tests/*/*.h)
SCRIPTS  = $(shell grep -rlE '^\#!/(bin/sh|usr/bin/env bash)' .ci deploy tests)

lint: packages ## check format, lint, and compile with warnings as errors
	@$(MAKE) $(JOBS) lint-layers lint-scripts lint-c

lint-c: $(patsubst %,$(BUILD)/lint/%.tidy,$(SOURCES) $(TEST_C)) \
        $(patsubst %,$(BUILD)/lint/%.typed,$(SOURCES))
	@clang-format --dry-run --Werror $(SOURCES) $(TEST_C) $(HEADERS)

lint-layers:
	@awk -f tests/layers.awk docs/architecture.md $(SOURCES) $(filter-out tests/%,$(HEADERS))

lint-scripts:
	/usr/bin/python3 -m flake8 tests
	shellcheck $(SCRIPTS)

format: ## lay out all C as lint wants it
	@clang-format -i $(SOURCES) $(TEST_C) $(HEADERS)

$(BUILD)/lint/%.tidy: % $(HEADERS) .clang-tidy
	@mkdir -p $(@D)
	@echo "TIDY $<"
	@clang-tidy --quiet $< -- $(LANGUAGE) > $@ 2>&1 || { cat $@; exit 1; }

$(BUILD)/lint/%.typed: % $(HEADERS)
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only $<
	@touch $@
