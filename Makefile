# Each target does all of its own set-up.

.PHONY: demo test extension setup

demo: setup
	.venv/bin/splat demo

test:
	@bash scripts/setup.sh --with-lts
	@bash scripts/test.sh

extension: setup
	.venv/bin/python scripts/build_extension.py

setup:
	@bash scripts/setup.sh
