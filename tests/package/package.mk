# The test of the two ways to install. See docs/deployment.md.

.PHONY: test-package

test-package: packages ## as root: install on a clean Debian under systemd, and finish a job
	@deploy/install-packages tests/package/packages.txt
	@$(MAKE) $(JOBS) all $(BUILD)/tests/demo/app
	@$(MAKE) --no-print-directory deb
	lintian --fail-on error,warning $(BUILD)/tender_*.deb
	tests/package/run $(BUILD) deb source
