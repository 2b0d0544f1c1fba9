#!/usr/bin/env bash
# Runs `grader` with this script's arguments. The first run installs it, with Python <<python>>, under
# $TENSORGRADER_HOME, which needs the network. It prints nothing of its own unless that fails.
set -euo pipefail

script_directory=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
home=${TENSORGRADER_HOME:-/opt/tensorgrader}
if [[ -z ${TENSORGRADER_HOME:-} && ! -e $home/<<wheel.build>>/ready && $EUID != 0 ]]; then
  home=${HOME:-$script_directory}/.tensorgrader
fi
engine=$home/<<wheel.build>>

install_engine() {
  umask 022  # Student code may run as the user nobody, who must read Python.
  cd "$home" # A submission's files in the working directory must not configure pip or uv.
  if [[ $EUID == 0 ]] && command -v apt-get && ! { python3 -Im pip -V && dpkg -s libseccomp2; }; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip libseccomp2
  fi
  export PATH=$PATH:$home/tools/bin UV_PYTHON_INSTALL_DIR=$home/python
  command -v uv || python3 -Im pip install --upgrade --target "$home/tools" uv
  # Resolve the path: a symbolic link to it may be in root's home. If there is none, uv fetches one.
  python=$(uv python find --system <<python>>) && python=$(realpath "$python") || python=<<python>>
  uv venv --allow-existing --python "$python" "$engine"
  uv pip install --no-cache --compile-bytecode --python "$engine" \
    "$script_directory/<<wheel.file_name>>[sandbox]" <<pins>>
  touch "$engine/ready"
}

if [[ ! -e $engine/ready ]]; then
  if [[ -n ${TENSORGRADER_NO_INSTALL:-} ]]; then
    echo "grader: this image lacks build <<wheel.build>> of the grader. See the bundle's README." >&2
    exit 2
  fi
  (umask 022 && mkdir -p "$home")
  # In the background, since a tested command would switch `set -e` off.
  install_engine >"$home/install.log" 2>&1 </dev/null &
  if ! wait $!; then
    tail -n 20 "$home/install.log" >&2
    echo "grader: could not be installed in $home, so nothing was graded." >&2
    exit 2
  fi
fi

export XDG_CACHE_HOME=$script_directory/cache
exec "$engine/bin/grader" "$@"
