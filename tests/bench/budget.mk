# `make bench-budget`. Pass options like this: make bench-budget BENCH='--seed 2 --basic'

.PHONY: bench-budget budget-programs

BUDGET_REPLAY := $(BUILD)/tests/bench/budget_replay
TEST_PROGRAMS += $(BUDGET_REPLAY)

bench-budget: packages ## replay measured GPU feeders against a server, and score its avg_ncpus
	@$(MAKE) $(JOBS) budget-programs
	@TENDER_BUILD=$(BUILD) PYTHONPATH=tests/e2e /usr/bin/python3 -B tests/bench/budget.py $(BENCH)

budget-programs: all $(BUDGET_REPLAY)

$(BUDGET_REPLAY): $(call objects,$(addprefix tests/bench/,budget_replay.c budget_http.c http.c) \
                                 tests/unit/replay.c tests/unit/replay_sweep.c)
	$(link)
