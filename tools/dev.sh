#!/usr/bin/env bash
# Installs what is missing, builds, and then does one job.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

usage() {
  cat <<END
usage: tools/dev.sh COMMAND

  demo               differentiate a small model, then check and time its gradient
  test [LIT FLAGS]   run the tests, for example with --filter=Lowering
  test --wheel ...   the same, with the Python tests on the installed wheel
  test --oldest ...  the same, with the oldest releases of PyTorch and JAX that are supported
  python [ARGUMENTS] run a Python that has this checkout's package, PyTorch and JAX
  wheel              make a wheel that needs no LLVM, in dist of the build folder
  sanitize [FLAGS]   run the tests and the parsers' fuzzers under ASan and UBSan
  lint [FILES]       check C++ with clang-format and clang-tidy, Python with ruff and mypy
  docs               write the manual's generated pages again
  build [TARGETS]    only build

LLVM_MAJOR chooses the release of LLVM and MLIR, LLVM_PREFIX says where it is, and
BUILD_FOLDER where to build. A folder keeps the release that it was first built with.
With TENSORAD_PYTHON=OFF, \`test\` leaves out the Python package and installs nothing from PyPI.
MODELS_PYTHON names a Python that already has the frameworks.
END
}

preset=default
folder=${BUILD_FOLDER:-build}
version=${LLVM_MAJOR:-22}
llvm=${LLVM_PREFIX:-/usr/lib/llvm-$version}
# Debian's NumPy belongs to Debian's Python, whatever else is on the PATH.
python=/usr/bin/python3
[[ -x $python ]] || python=python3

build_packages=(cmake ninja-build ccache "clang-$version" "lld-$version" "llvm-$version-dev"
  "libmlir-$version-dev" "mlir-$version-tools" libsleef-dev libopenblas0-pthread zlib1g-dev
  libgtest-dev)
# Any version of OpenMP's runtime will do, and Debian's packages of them exclude each other.
[[ $(PATH=$PATH:/sbin ldconfig -p 2>/dev/null) == *libomp.so.5* || -e $llvm/lib/libomp.so.5 ]] ||
  build_packages+=(libomp5)
test_packages=("llvm-$version-tools" g++ python3 python3-mpmath python3-numpy python3-scipy)
lint_packages=("clang-format-$version" "clang-tidy-$version" "libclang-$version-dev" git)
python_packages=(python3-dev python3-venv)
python_linters=(ruff==0.14.0 mypy==1.18.2)

say() { echo "dev.sh: $*" >&2; }

install_packages() {
  if [[ ! -f /etc/debian_version ]]; then
    if ! hash cmake ninja "clang++-$version" 2>/dev/null || [[ ! -d $llvm ]]; then
      say "this is not Debian: install the equivalents of $*"
      say "then set LLVM_PREFIX to the folder of LLVM and MLIR $version, and run this again"
      exit 1
    fi
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  # One unreachable source fails the update, though the others may have everything.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-remove --no-install-recommends "${missing[@]}" >/dev/null || {
    local conflicts
    conflicts=$(apt-get install --simulate --no-install-recommends "${missing[@]}" 2>/dev/null |
      awk '$1 == "Remv" { printf " %s", $2 }') || true
    if [[ $conflicts ]]; then
      say "installing them would remove$conflicts, so nothing was changed"
      say "if you can do without those, run: apt-get install ${missing[*]}"
    else
      say "could not install them; if this release lacks LLVM $version, see https://apt.llvm.org"
    fi
    exit 1
  }
}

configure() {
  [[ -f $folder/build.ninja ]] ||
    cmake --preset $preset -B "$folder" --log-level=WARNING -DMLIR_DIR="$llvm/lib/cmake/mlir" \
      -DCMAKE_C_COMPILER="clang-$version" -DCMAKE_CXX_COMPILER="clang++-$version" >&2
}

# Adds the extension module to the build. A folder keeps the Python that it was given.
configure_python() {
  install_packages "${python_packages[@]}"
  configure
  local given
  given=$(sed -n 's/^Python_EXECUTABLE:[A-Z]*=//p' "$folder/CMakeCache.txt")
  [[ -x $given && $given != */build/wheel/venv/* ]] || given=$(tools/venv.sh wheel)
  cmake -B "$folder" --log-level=WARNING -DTENSORAD_PYTHON=ON -DPython_EXECUTABLE="$given" >&2
}

build() {
  configure
  # More jobs than cores would only take memory.
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" -- "$@" >&2
}

# As `pip wheel .` does, but in the build folder, where only the last link is left to do. auditwheel
# adds the libraries that a bare system lacks, and finds the platform's tag.
wheel() {
  local tools dist=$folder/dist
  tools=$(dirname "$(tools/venv.sh wheel)")
  # Where this file names another environment, scikit-build-core would delete CMake's cache.
  rm -rf "$dist" "$folder/.skbuild-info.json"
  CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} \
    "$tools/python" -m pip wheel . --quiet --no-deps --no-build-isolation \
    --wheel-dir "$dist/plain" --config-settings=build-dir="$folder" \
    --config-settings=install.components='Python;Bundle' >&2
  PATH=$tools:$PATH "$tools/python" -m auditwheel repair --wheel-dir "$dist" "$dist"/plain/*.whl >&2
  rm -r "$dist/plain"
  echo "$dist"/*.whl
}

# Installs the wheel in an environment of its own, which also sees the packages of a Python.
install_wheel() {
  local venv=$1 frameworks=$2 site='import sysconfig; print(sysconfig.get_path("purelib"))'
  "$frameworks" -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-deps --ignore-installed \
    "$folder"/dist/*.whl
  "$frameworks" -c "$site" >"$("$venv/bin/python" -c "$site")/frameworks.pth"
}

run_tests() {
  local flag flags=() on_wheel='' environment=(models)
  for flag in "$@"; do
    case $flag in
    --wheel) on_wheel=1 ;;
    --oldest) environment=(oldest tools/models/oldest.txt) && unset MODELS_PYTHON ;;
    *) flags+=("$flag") ;;
    esac
  done
  if [[ ${TENSORAD_PYTHON:-ON} == OFF && ! $on_wheel ]]; then
    configure
    cmake -B "$folder" --log-level=WARNING -DTENSORAD_PYTHON=OFF >&2
    build
  else
    configure_python
    # The frameworks are installed while the C++ compiles.
    [[ ${MODELS_PYTHON:-} ]] || tools/venv.sh "${environment[@]}" >/dev/null &
    build
    wait $! || {
      say "could not install PyTorch and JAX; TENSORAD_PYTHON=OFF runs the other tests"
      exit 1
    }
    MODELS_PYTHON=${MODELS_PYTHON:-$(tools/venv.sh "${environment[@]}")}
    export MODELS_PYTHON
  fi
  if [[ $on_wheel ]]; then
    wheel
    install_wheel "$folder/installed" "$MODELS_PYTHON"
    flags+=(--param=wheel="$(realpath "$folder/installed")")
  fi
  "$llvm/bin/lit" --succinct --verbose "$folder/test" "${flags[@]}"
}

show() {
  printf '\n$'
  local word
  for word in "$@"; do
    [[ $word == *[\ \[]* ]] && printf " '%s'" "$word" || printf ' %s' "$word"
  done
  echo
  "$@"
}

demo() {
  local run=("$folder/bin/tensor-run" docs/examples/regression.mlir
    --derive=mode=value_and_grad\ wrt=0,1
    '--input=[0.5,-0.3]' --input=0.1 '--input=[[1,2],[3,-1],[0,1],[-2,0.5]]' '--input=[1,0,1,-1]')
  show "${run[@]}" --check-gradients
  show "${run[@]}" --benchmark
}

# Prints the files of the repository, or of the command line, that match a pattern.
files() {
  local pattern=$1 file
  shift
  git ls-files --cached --others --exclude-standard -- "$@" | grep -E "$pattern" |
    while read -r file; do [[ ! -f $file ]] || echo "$file"; done || true
}

# Runs a command on the files that arrive on the standard input.
lint_step() {
  local name=$1 verdict=PASS
  shift
  xargs --no-run-if-empty --delimiter='\n' "$@" || verdict=FAIL
  echo "$verdict: lint :: $name"
  [[ $verdict == PASS ]]
}

lint() {
  local venv=$folder/venv status=0
  if [[ $(cat "$venv/linters" 2>/dev/null) != "${python_linters[*]}" ]]; then
    say "installing ${python_linters[*]} into $venv"
    "$python" -m venv --system-site-packages "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "${python_linters[@]}"
    echo "${python_linters[*]}" >"$venv/linters"
  fi
  files '\.(c|cpp|h)$' "$@" |
    lint_step clang-format "clang-format-$version" --dry-run --Werror || status=1
  files '\.py$' "$@" | lint_step ruff "$venv/bin/ruff" check --quiet || status=1
  files '\.py$' "$@" | lint_step ruff-format "$venv/bin/ruff" format --quiet --diff || status=1
  files '^(docs|lib|tools)/.*\.pyi?$' "$@" | lint_step mypy "$venv/bin/mypy" || status=1
  local plugin=$folder/OwnCodeOnly.so
  [[ $plugin -nt tools/lint/OwnCodeOnly.cpp ]] || "clang++-$version" -std=c++20 -shared -fPIC \
    -isystem "$llvm/include" tools/lint/OwnCodeOnly.cpp -o "$plugin"
  # This build knows nothing of the fuzzers, nor of two examples that are projects of their own.
  files '\.cpp$' "$@" | sed -E '\,^(docs/examples/(compiler|host)|test/Fuzz/Parsers)/,d' |
    lint_step clang-tidy --max-procs="$(nproc)" --max-args=1 \
    "clang-tidy-$version" --load="$plugin" -p "$folder" --quiet \
    --extra-arg="-isystem$llvm/include" || status=1
  return $status
}

command=${1:-}
(($# == 0)) || shift
case $command in
build)
  install_packages "${build_packages[@]}"
  [[ " $* " != *" TensorADPython "* ]] || configure_python
  build "$@"
  ;;
demo)
  install_packages "${build_packages[@]}"
  build tensor-opt tensor-run
  demo
  ;;
docs)
  install_packages "${build_packages[@]}" python3
  build tensor-opt
  "$python" tools/reference.py --build "$folder" --llvm "$llvm"
  ;;
test)
  install_packages "${build_packages[@]}" "${test_packages[@]}"
  run_tests "$@"
  ;;
python)
  install_packages "${build_packages[@]}"
  configure_python
  build TensorADPython tensor-opt tensor-run
  frameworks=${MODELS_PYTHON:-$(tools/venv.sh models)}
  folder=$(realpath "$folder")
  cd "$OLDPWD"
  export PATH=$folder/bin:$PATH PYTHONPATH=$folder/python${PYTHONPATH:+:$PYTHONPATH}
  exec "$frameworks" "$@"
  ;;
wheel)
  install_packages "${build_packages[@]}"
  configure_python
  build TensorADWheel
  wheel
  ;;
sanitize)
  install_packages "${build_packages[@]}" "${test_packages[@]}" "libclang-rt-$version-dev"
  preset=sanitize folder+=-sanitize
  build
  "$llvm/bin/lit" --succinct --verbose "$folder/test" "$@"
  ;;
lint)
  install_packages "${build_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}"
  # clang-tidy needs the flags of each file, the generated headers and the precompiled one.
  configure_python
  build TensorADGenerated TensorADPrecompiled
  lint "$@"
  ;;
-h | --help | help) usage ;;
*)
  usage >&2
  exit 1
  ;;
esac
