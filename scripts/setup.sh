#!/usr/bin/env bash
# Installs what is missing of: the system libraries that Blender and wgpu load, uv, Python 3.13,
# and .venv with Blender 5.3. With --with-lts, also .venv-5.2 with Blender 5.2.
set -euo pipefail
cd "$(dirname "$0")/.."

UV_VERSION=0.14.0
LIBRARIES=(
  libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri mesa-vulkan-drivers libvulkan1
  libxi6 libxxf86vm1 libxfixes3 libxrender1 libxkbcommon0 libsm6
)

install_packages() {
  local package missing=() as_root=()
  # Other systems name their packages otherwise, and a desktop has these already.
  command -v apt-get >/dev/null || return 0
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  if ((EUID)); then
    as_root=(sudo)
    if ! command -v sudo >/dev/null || ! sudo true; then
      echo "That needs root. Run this as root, then try again:" >&2
      echo "  apt-get update && apt-get install ${missing[*]}" >&2
      exit 1
    fi
  fi
  # One unreachable third-party source fails the update, yet does not hinder the install.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Onto the PATH, so that `uv run splat` works afterwards.
install_uv() (
  # In the repository, .python-version would send pyenv's shims to a Python that may be missing.
  cd /
  python3 -m pip --version &>/dev/null || install_packages python3-pip
  folder=/usr/local/bin
  [[ -w $folder ]] || folder=$HOME/.local/bin
  echo "Installing uv into $folder"
  download=$(mktemp -d)
  trap 'rm -rf "$download"' EXIT
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --target "$download" "uv==$UV_VERSION"
  mkdir -p "$folder"
  install "$download/bin/uv" "$folder"
)

install_packages "${LIBRARIES[@]}"

if ! command -v uv >/dev/null; then
  PATH=$PATH:/usr/local/bin:$HOME/.local/bin
  command -v uv >/dev/null || install_uv
  [[ $(command -v uv) != "$HOME"/* ]] ||
    echo "If your shell does not find uv, add ~/.local/bin to its PATH."
fi

# uv downloads a Python only if it finds none, and not every network lets it.
for folder in "${PYENV_ROOT:-$HOME/.pyenv}/versions/$(<.python-version)".*/bin; do
  PATH=$PATH:$folder
done

unset VIRTUAL_ENV
UV_PROJECT_ENVIRONMENT=.venv uv sync --inexact
if [[ ${1-} == --with-lts ]]; then
  UV_PROJECT_ENVIRONMENT=.venv-5.2 uv sync --inexact --no-default-groups --group lts
fi
