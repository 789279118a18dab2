# The benchmarks; see README.md here. Pass options like this: make bench BENCH='--seconds 2'

.PHONY: bench bench-scale bench-soak bench-rest bench-one bench-programs

BENCH_PROGRAMS := $(addprefix $(BUILD)/tests/bench/,load ceiling slow_sync.so)
TEST_PROGRAMS += $(BENCH_PROGRAMS)

define benchmark
@$(MAKE) $(JOBS) bench-programs >&2
@TENDER_BUILD=$(BUILD) PYTHONPATH=tests/e2e /usr/bin/python3 -B tests/bench/$(1) $(BENCH)
endef

bench: packages ## time Tender beside a server that does nothing, and PEER=PROGRAM if given
	$(call benchmark,speed.py $(if $(PEER),--peer '$(PEER)'))

bench-scale: packages ## time large projects beside a small one
	$(call benchmark,scale.py)

bench-soak: packages ## watch memory under 20 minutes of load
	$(call benchmark,soak.py)

bench-rest: packages ## time uploads, downloads, large requests, commands and start-up
	$(call benchmark,rest.py)

bench-one: packages ## run one case, and show each process's CPU time; BENCH=CASE
	$(call benchmark,one.py)

bench-programs: all $(BENCH_PROGRAMS)

$(BUILD)/tests/bench/load: $(call objects,$(addprefix tests/bench/,load.c phase.c client.c http.c))
	$(link)

$(BUILD)/tests/bench/ceiling: $(call objects,tests/bench/ceiling.c)
	$(link)

# Without CFLAGS: it is loaded into MariaDB, which has no sanitizer.
$(BUILD)/tests/bench/slow_sync.so: tests/bench/slow_sync.c
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -shared -fPIC $< -o $@
