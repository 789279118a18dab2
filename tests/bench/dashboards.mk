.PHONY: bench-dashboards host-page-picture

bench-dashboards: packages ## time the host, status and admin pages with a million hosts and jobs
	$(call benchmark,dashboards.py)

host-page-picture: packages ## draw docs/host-page.png again, from a replay of H100 measurements
	$(call benchmark,host_page.py)
