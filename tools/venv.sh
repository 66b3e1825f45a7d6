#!/usr/bin/env bash
# Installs tools/NAME/requirements.txt, or FILE, into build/NAME/venv, and prints its Python.
set -euo pipefail
name=${1:?usage: tools/venv.sh NAME [FILE]}
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
requirements=${2:-$root/tools/$name/requirements.txt}
venv=$root/build/$name/venv

if ! cmp -s "$requirements" "$venv/requirements.txt"; then
  echo "installing ${requirements#"$root/"} into build/$name/venv" >&2
  python3 -m venv "$venv" >&2
  "$venv/bin/pip" install --quiet --disable-pip-version-check uv==0.14.0 >&2
  # uv unpacks PyTorch several times faster than pip. It is given pip's index and certificates.
  "$venv/bin/uv" pip install --quiet --system-certs --python "$venv/bin/python" \
    ${PIP_INDEX_URL:+--default-index="$PIP_INDEX_URL"} -r "$requirements" >&2
  cp "$requirements" "$venv/requirements.txt"
fi
echo "$venv/bin/python"
