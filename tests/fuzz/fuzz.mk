# libFuzzer targets for the readers. A failing input is kept in build/fuzz/; to run it again, give
# it to the target: build/fuzz/request build/fuzz/request-crash-...

.PHONY: fuzz fuzz-short

FUZZ_SECONDS ?= 300
FUZZ_TARGETS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ_READERS := $(wildcard $(addprefix sched/proto/,request*.c job_*.c xml_*.c *_prefs.c)) \
    $(addprefix sched/proto/,pattern_cost.c plan_class_spec.c template.c upload.c wire.c) \
    $(addprefix sched/model/,file_name.c host.c job.c plan_class.c task.c) \
    $(addprefix sched/base/,arena.c error.c suggest.c text.c)
FUZZ_CC := clang -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
SEEDS_request := tests/data/requests

fuzz: packages ## fuzz each reader for FUZZ_SECONDS
	@$(MAKE) $(JOBS) $(addprefix fuzz-,$(FUZZ_TARGETS)) FUZZ_LIMIT=-max_total_time=$(FUZZ_SECONDS)

# From the seeds alone, with a fixed seed, and blind to addresses, so that every run is the same.
fuzz-short:
	@rm -rf $(BUILD)/fuzz/short
	@$(MAKE) --no-print-directory $(addprefix fuzz-,$(FUZZ_TARGETS)) FUZZ_CORPUS=short \
	    FUZZ_LIMIT='-seed=1 -runs=10000 -use_cmp=0 -use_memmem=0 -reload=0'

FUZZ_CORPUS ?= corpus
$(addprefix fuzz-,$(FUZZ_TARGETS)): fuzz-%: $(BUILD)/fuzz/%
	@mkdir -p $(<D)/$(FUZZ_CORPUS)/$*
	@G_SLICE=always-malloc $< $(FUZZ_LIMIT) -max_len=16384 -timeout=20 -malloc_limit_mb=256 \
	    -dict=tests/fuzz/words.dict -artifact_prefix=$<- $(<D)/$(FUZZ_CORPUS)/$* \
	    $(or $(SEEDS_$*),tests/fuzz/seeds/$*) > $<.log 2>&1 || { tail -60 $<.log; exit 1; }
	@echo "$<: $$(tail -1 $<.log)"

$(BUILD)/obj/fuzz/%.o: %.c
	@mkdir -p $(@D)
	@$(FUZZ_CC) $(LANGUAGE) -MMD -MP -c $< -o $@

$(addprefix $(BUILD)/fuzz/,$(FUZZ_TARGETS)): $(BUILD)/fuzz/%: $(BUILD)/obj/fuzz/tests/fuzz/%.o \
        $(patsubst %.c,$(BUILD)/obj/fuzz/%.o,$(FUZZ_READERS))
	@mkdir -p $(@D)
	@$(FUZZ_CC) -no-pie -Wl,--as-needed $^ $(LIBS) -o $@
