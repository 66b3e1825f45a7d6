# With this file, `lit build/test` finds the tests and the tools.
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
