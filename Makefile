# Each target does all of its own set-up, but `kernels` needs glslang to be installed.

.PHONY: demo test extension kernels setup

demo: setup
	.venv/bin/splat demo

test:
	@bash scripts/setup.sh --with-lts
	@bash scripts/test.sh

extension: setup
	.venv/bin/python scripts/build_extension.py

kernels: setup
	.venv/bin/python scripts/compile_kernels.py

setup:
	@bash scripts/setup.sh
