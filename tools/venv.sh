#!/usr/bin/env bash
# Installs tools/NAME/requirements.txt into build/NAME/venv, and prints the path of its Python.
set -euo pipefail
name=${1:?usage: tools/venv.sh NAME}
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
requirements=$root/tools/$name/requirements.txt
venv=$root/build/$name/venv

if ! cmp -s "$requirements" "$venv/requirements.txt"; then
  echo "installing tools/$name/requirements.txt into build/$name/venv" >&2
  python3 -m venv "$venv" >&2
  "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" >&2
  cp "$requirements" "$venv/"
fi
echo "$venv/bin/python"
