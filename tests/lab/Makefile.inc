# The tests that need servers are run by scripts/, not by make. A release carries them all the same.

EXTRA_DIST += \
	.clang-format .clang-tidy pyproject.toml scripts \
	$(bench_scripts) tests/ceiling tests/chaos tests/handover tests/integration tests/lab tests/sanitizers

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +
