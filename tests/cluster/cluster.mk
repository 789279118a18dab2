# The tests that need more than `make packages` installs. See docs/cluster.md.

.PHONY: test-mysql test-cluster

MYSQL_PREFIX ?= $(abspath $(BUILD))/mysql
MYSQL_TESTS ?= -m 'not slow' $(patsubst %,tests/e2e/test_%.py, \
    database nodes scheduler recovery lifecycle_batches batches audit upgrade \
    identity accounts sessions monitoring import_history)

test-mysql: test-programs ## run end-to-end tests on MySQL; MYSQL_TESTS=tests/e2e runs them all
	@[ -x $(MYSQL_PREFIX)/bin/mysqld ] || ! command -v micromamba > /dev/null || \
	    micromamba create -y -q -p $(MYSQL_PREFIX) -c conda-forge 'mysql-server>=8.4'
	@if [ -x $(MYSQL_PREFIX)/bin/mysqld ]; then \
	    TENDER_MYSQL=$(MYSQL_PREFIX) TENDER_BUILD=$(BUILD) $(PYTEST) $(AT_ONCE) $(MYSQL_TESTS); \
	else \
	    echo "The tests on MySQL are not run: install micromamba, which fetches the server."; \
	    [ "$$CI" != true ]; \
	fi

test-cluster: packages ## as root: two nodes on Galera in network namespaces, under faults
	@if [ "$$(id -u)" = 0 ]; then deploy/install-packages tests/cluster/packages.txt; fi
	@$(MAKE) $(JOBS) all
	TENDER_BUILD=$(BUILD) PYTHONPATH=tests/e2e:tests/torture $(PYTEST) -rs -s -x tests/cluster
