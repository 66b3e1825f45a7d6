#!/usr/bin/env bash
# Runs tools/dev.sh with a newer MLIR than this system has, in a chroot of Debian unstable.
set -euo pipefail
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

usage() {
  cat <<END
usage: tools/chroot.sh [--tree=FOLDER] [--mirror=URL] COMMAND

  test [LIT FLAGS]   run the tests, for example with --filter=Workarounds
  build [TARGETS]    only build
  shell [ARGUMENTS]  run bash, with the built tools and LLVM's on the PATH

  --tree=FOLDER      where the chroot is, or is to be made (default: $tree)
  --mirror=URL       the Debian mirror to make it from (default: that of debootstrap)

LLVM_MAJOR chooses the release of LLVM and MLIR (default: $version). This needs root or sudo.
END
}

fail() {
  echo "chroot.sh: $*" >&2
  exit 1
}

tree=/var/tmp/tensorad-sid
mirror=()
version=${LLVM_MAJOR:-23}
while [[ ${1:-} == --tree=?* || ${1:-} == --mirror=?* ]]; do
  [[ $1 == --tree=* ]] && tree=$(realpath --canonicalize-missing -- "${1#*=}") || mirror=("${1#*=}")
  shift
done
case ${1:-} in
test | build) command=(tools/dev.sh "$@") ;;
shell) command=(bash "${@:2}") ;;
-h | --help | help) usage && exit ;;
*) usage >&2 && exit 1 ;;
esac

# Every mount is made in a namespace that ends with its command. Outside it the tree holds
# nothing of the checkout's, so it can be deleted at any time.
isolated=(unshare --mount --propagation private)
((EUID == 0)) || isolated=(sudo "${isolated[@]}")

# debootstrap removes its own folder when it is done.
if [[ -z $(ls -A "$tree" 2>/dev/null) || -f $tree/debootstrap/debootstrap.log ]]; then
  PATH=$PATH:/usr/sbin hash debootstrap 2>/dev/null || fail "install debootstrap to make $tree"
  "${isolated[@]}" debootstrap --variant=minbase sid "$tree" "${mirror[@]}" >&2
elif ! grep -qs '/sid$' "$tree/etc/debian_version"; then
  fail "$tree is neither empty nor a tree of Debian unstable, so nothing was changed"
fi

# The checkout keeps its path, so that messages name its files, and is read-only.
enter='
  tree=$1 checkout=$2
  shift 2
  mkdir -p "$tree$checkout"
  mount --bind -o ro "$checkout" "$tree$checkout"
  mount -t proc proc "$tree/proc"
  exec chroot "$tree" /usr/bin/env --chdir="$checkout" "$@"'
build=/var/cache/tensorad/$version$checkout
exec "${isolated[@]}" bash -ec "$enter" chroot.sh "$tree" "$checkout" \
  HOME=/root TMPDIR=/tmp LC_ALL=C.UTF-8 CCACHE_DIR=/var/cache/tensorad/ccache \
  PATH="$build/bin:/usr/lib/llvm-$version/bin:/usr/sbin:/usr/bin" \
  LLVM_MAJOR="$version" LLVM_PREFIX="/usr/lib/llvm-$version" BUILD_FOLDER="$build" \
  TENSORAD_PYTHON=OFF \
  "${command[@]}"
