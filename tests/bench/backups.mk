.PHONY: bench-backup

bench-backup: packages ## time backups and restores, and the scheduler during a backup
	$(call benchmark,backups.py)
