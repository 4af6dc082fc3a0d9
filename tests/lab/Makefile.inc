# The tests that need servers are run by scripts/, not by make. A release carries them all the same.

EXTRA_DIST += \
	.ci .clang-format .clang-tidy .gitignore pyproject.toml scripts \
	$(bench_scripts) tests/abi tests/ceiling tests/chaos tests/handover tests/installed \
	tests/integration tests/lab tests/sanitizers

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +
