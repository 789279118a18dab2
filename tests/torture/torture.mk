# The fault tests; see docs/reliability.md. Pass options like this: make torture TORTURE='--seed 7'

.PHONY: torture torture-programs races

TORTURE_HOOKS := $(BUILD)/tests/torture/hooks.so
TEST_PROGRAMS += $(TORTURE_HOOKS)

torture: packages ## put a project under load through 1,000 faults
	@$(MAKE) $(JOBS) torture-programs
	@TENDER_BUILD=$(BUILD) PYTHONPATH=tests/e2e /usr/bin/python3 -B tests/torture/torture.py $(TORTURE)

torture-programs: all $(TORTURE_HOOKS)
	@:

# Without CFLAGS: it is loaded into MariaDB and nginx, which have no sanitizer.
$(TORTURE_HOOKS): tests/torture/hooks.c
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(CC) $(LANGUAGE) -Wall -Wextra -O2 -shared -fPIC -Wl,-z,lazy $< -o $@

# ThreadSanitizer cannot cope with all of the address randomisation of recent kernels.
races: $(BUILD)/tests/torture/window-races ## run the window's tests under ThreadSanitizer
	@setarch -R $< > $<.log 2>&1 || { cat $<.log; exit 1; }
	@echo "$<: $$(grep -c '^ok' $<.log) passed"

RACE_SOURCES := tests/unit/test_window.c tests/torture/one_address.c $(wildcard sched/cache/*.c) \
    $(addprefix sched/base/,arena.c bell.c error.c)

$(BUILD)/tests/torture/window-races: $(RACE_SOURCES) $(wildcard sched/cache/*.h)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(CC) $(LANGUAGE) -O1 -g -fsanitize=thread -Wl,--wrap=mmap,--wrap=munmap $(RACE_SOURCES) \
	    $(LIBS) -o $@
