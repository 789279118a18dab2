# `make install`, `make uninstall` and `make deb`.

.PHONY: install uninstall deb

PREFIX  ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system
# logrotate looks only in /etc, so that is used by an installation for the whole machine.
SYSCONFDIR ?= $(if $(and $(filter /usr /usr/local,$(PREFIX)), \
    $(or $(DESTDIR),$(filter 0,$(shell id -u)))),,$(PREFIX))/etc

prefix     = $(DESTDIR)$(PREFIX)
unit       = $(DESTDIR)$(UNITDIR)/tender@.service
rotation   = $(DESTDIR)$(SYSCONFDIR)/logrotate.d/tender
completion = $(prefix)/share/bash-completion/completions/tender
man1       = $(prefix)/share/man/man1
doc        = $(prefix)/share/doc/tender
MANUAL    := $(wildcard *.md docs/*.* deploy/grants.sql deploy/cluster/*)

put = install -D -m 644 /dev/stdin
with_prefix = sed 's|@PREFIX@|$(PREFIX)|g'

all: $(BUILD)/manual.man $(BUILD)/manual.bash

$(BUILD)/manual.%: $(BUILD)/bin/tender $(BUILD)/share/tender
	@$< manual $* > $@

install: all ## install under PREFIX, and DESTDIR if that is set
	@echo "INSTALL $(prefix)"
	@install -D -t $(prefix)/bin $(PROGRAMS)
	@$(call install_files,$(DATA),$(prefix)/share/tender)
	@$(call install_files,$(MANUAL),$(doc))
	@install -D -m 644 $(BUILD)/manual.man $(man1)/tender.1
	@for name in $(notdir $(SERVICES)); do ln -sf tender.1 $(man1)/$$name.1; done
	@install -D -m 644 $(BUILD)/manual.bash $(completion)
	@$(with_prefix) deploy/system/tender@.service | $(put) $(unit)
	@[ -e $(rotation) ] || $(with_prefix) deploy/system/logrotate | $(put) $(rotation)

uninstall: ## remove what `make install` installed; projects stay
	rm -f $(addprefix $(prefix)/bin/,$(notdir $(PROGRAMS))) $(unit) $(rotation) $(completion)
	rm -f $(patsubst %,$(man1)/%.1,$(notdir $(PROGRAMS)))
	rm -rf $(prefix)/share/tender $(doc)

deb: all ## build a Debian package, in BUILD
	@rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory install PREFIX=/usr UNITDIR=/lib/systemd/system \
	    DESTDIR=$(BUILD)/deb/debian/tender
	@deploy/debian/build $(BUILD)/deb $(BUILD)
