#!/usr/bin/env bash
# Shows that a wheel needs nothing but Python: installs it in a bare Debian, and runs a gradient.
set -euo pipefail
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

fail() {
  echo "$*" >&2
  exit 1
}

[[ -f ${1:-} ]] || fail "usage: tools/wheel/chroot.sh WHEEL [SUITE [MIRROR]]

SUITE is a release of Debian whose Python the wheel is for (default: bookworm).
This needs debootstrap, and root or sudo."
PATH=$PATH:/usr/sbin hash debootstrap 2>/dev/null || fail "install debootstrap to make the chroot"

# Every mount is made in a namespace that ends with its command, so the tree can be deleted.
as_root=()
((EUID == 0)) || as_root=(sudo)
isolated=("${as_root[@]}" unshare --mount --propagation private)
scratch=$(mktemp --directory /var/tmp/tensorad-bare.XXXXXX)
trap '"${as_root[@]}" rm -rf --one-file-system "$scratch"' EXIT

echo "making a bare Debian in $scratch" >&2
"${isolated[@]}" debootstrap --variant=minbase --include=python3-venv "${2:-bookworm}" \
  "$scratch/tree" "${@:3}" >"$scratch/log" 2>&1 || fail "$(tail "$scratch/log")"

# The wheel and what it depends on are fetched out here, where pip knows its index.
python=$("${isolated[@]}" chroot "$scratch/tree" python3 --version)
python3 -m pip download --quiet --only-binary=:all: --python-version="${python#Python }" \
  --dest="$scratch/files" "$1"
cp "$checkout/test/harness/wheel/standalone.py" "$scratch/files"
"${as_root[@]}" mv "$scratch/files" "$scratch/tree"

inside='
  if find /usr -name "*LLVM*" -o -name cc -o -name "libomp*" -o -name "*blas*" | grep .; then
    echo "this system is not bare" && exit 1
  fi
  python3 -m venv /venv
  /venv/bin/pip install --quiet --no-index --find-links=/files tensorad
  /venv/bin/python /files/standalone.py'
"${isolated[@]}" bash -ec 'mount -t proc proc "$1/proc"; exec chroot "$@"' chroot.sh \
  "$scratch/tree" /usr/bin/env -i PATH=/usr/bin bash -ec "$inside"
