# `make bench`. Pass options like this: make bench BENCH='--seconds 2 --repeats 1'

.PHONY: bench bench-programs

BENCH_PROGRAMS := $(BUILD)/tests/bench/load $(BUILD)/tests/bench/ceiling
TEST_PROGRAMS += $(BENCH_PROGRAMS)

bench: packages ## time the scheduler beside a FastCGI program that does nothing
	@$(MAKE) $(JOBS) bench-programs
	@TENDER_BUILD=$(BUILD) PYTHONPATH=tests/e2e /usr/bin/python3 -B tests/bench/bench.py $(BENCH)

bench-programs: all $(BENCH_PROGRAMS)

$(BUILD)/tests/bench/load: $(call objects,$(addprefix tests/bench/,load.c client.c http.c))
	$(link)

$(BUILD)/tests/bench/ceiling: $(call objects,tests/bench/ceiling.c)
	$(link)
