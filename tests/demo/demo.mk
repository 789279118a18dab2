# `make demo`, and the programs that a real client needs for it and for the tests.

.PHONY: demo demo-programs

DEMO_PROGRAMS := $(BUILD)/tests/demo/app $(BUILD)/tests/demo/libcuda.so
TEST_PROGRAMS += $(DEMO_PROGRAMS)

demo: packages ## have a real BOINC client run CPU and GPU jobs from a new project
	@$(MAKE) $(JOBS) demo-programs
	@TENDER_BUILD=$(BUILD) PYTHONPATH=tests/e2e /usr/bin/python3 -B tests/demo/demo.py

demo-programs: all $(DEMO_PROGRAMS)
	@:

# These run inside or under the client, so they take none of CFLAGS' sanitizers.
$(BUILD)/tests/demo/app: tests/demo/app.c
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) -O2 -Wall -Wextra $< -lboinc_api -lboinc -o $@

$(BUILD)/tests/demo/libcuda.so: tests/demo/libcuda.c
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) -O2 -Wall -Wextra -shared -fPIC $< -o $@
