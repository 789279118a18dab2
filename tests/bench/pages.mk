.PHONY: bench-pages

bench-pages: packages ## time the volunteers' pages for an account with a million results
	$(call benchmark,pages.py)
