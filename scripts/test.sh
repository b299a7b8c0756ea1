#!/usr/bin/env bash
# Runs every check, in two lanes side by side. The second lane's output follows the first's.
set -uo pipefail
cd "$(dirname "$0")/.."

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

check() {
  local title=$1
  shift
  printf '\n=== %s ===\n' "$title"
  "$@" || echo "$title" >>"$logs/failed"
}

# On Vulkan, Blender 5.3 crashes now and then as EEVEE starts, also without the add-on: one of its
# shader compiler's threads dies in shutting glslang down. So those tests have their own process,
# which is started again if it aborts or segfaults. A failed test is never tried again.
eevee_on_vulkan() {
  local status
  for _ in 1 2 3 4; do
    .venv/bin/python -m pytest -q -ra tests/scene -k EEVEE
    status=$?
    ((status == 134 || status == 139)) || break
    echo "Blender crashed with status $status."
  done
  return "$status"
}

# What does not involve Blender runs once: the file formats beside 5.3, which has importers to
# compare with, and the NumPy tools and wgpu beside 5.2.
second_lane() {
  check "ruff check" .venv/bin/ruff check
  check "ruff format" .venv/bin/ruff format --check
  check "mypy" .venv/bin/mypy
  check "pytest on Blender 5.2" \
    .venv-5.2/bin/python -m pytest -q -ra -p no:cacheprovider --ignore tests/formats
}

# Unlike a job started with &, a process substitution is stopped by Ctrl+C too.
exec 3< <(second_lane >"$logs/second" 2>&1)
check "pytest on Blender 5.3" \
  .venv/bin/python -m pytest -q -ra --ignore tests/cloud -k "not EEVEE and not wgpu"
check "pytest on Blender 5.3, in EEVEE" eevee_on_vulkan
cat <&3
cat "$logs/second"

if [[ -e $logs/failed ]]; then
  printf '\nFailed:\n'
  sed 's/^/  /' "$logs/failed"
  exit 1
fi
printf '\nAll checks passed.\n'
