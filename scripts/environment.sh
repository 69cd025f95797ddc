# shellcheck shell=bash
# Sourced by the other scripts. Creates the pinned environment under build/ if it is missing or
# stale, puts it on PATH, and defines `build`. It writes only to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
env_dir=$root/build/env

# create_environment FOLDER FILE
create_environment() {
  cmp -s "$2" "$1/created-from.yml" && return
  local manager
  manager=$(type -P micromamba || type -P mamba || type -P conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")
  if [[ -z $manager ]]; then
    echo "layoutcheck: install micromamba, mamba or conda, and put it on PATH (https://mamba.readthedocs.io)" >&2
    exit 3
  fi
  echo "layoutcheck: creating $1, once" >&2
  rm -rf "$1"
  local create=(env create)
  [[ $manager == *micromamba ]] && create=(create)
  # Kept in a log, since --quiet would hide the cause of a failure too.
  if ! CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$manager" "${create[@]}" --prefix "$1" --file "$2" </dev/null &>"$1.log"; then
    tail -n 20 "$1.log" >&2
    exit 3
  fi
  cp "$2" "$1/created-from.yml"
}

# extra_environment NAME: creates build/NAME-env from scripts/environments/NAME.yml.
extra_environment() {
  create_environment "$root/build/$1-env" "$root/scripts/environments/$1.yml"
}

# build PRESET [TARGET...]: silent if there is nothing to do.
build() {
  local dir=$root/build/$1
  (
    flock 9
    if [[ ! $dir/build.ninja -nt $root/CMakePresets.json || ! $dir/build.ninja -nt $env_dir/created-from.yml ]]; then
      cmake -S "$root" --preset "$1" --fresh --log-level=WARNING "-DCMAKE_PREFIX_PATH=$env_dir" || exit
    fi
    ninja -C "$dir" -n "${@:2}" | grep -q 'no work to do' || ninja -C "$dir" -j "$(nproc)" "${@:2}"
  ) 9>"$root/build/$1.lock" </dev/null >&2 || exit 3
}

mkdir -p "$root/build"
(flock 9 && create_environment "$env_dir" "$root/environment.yml") 9>"$root/build/env.lock" || exit 3
# shellcheck disable=SC2034 # The scripts that source this use it.
user_path=$PATH
export PATH=$env_dir/bin:$PATH
export CCACHE_DIR=${CCACHE_DIR:-$root/build/ccache} CCACHE_BASEDIR=$root

# gather_libraries FOLDER: copies the C++ libraries besides LibTorch, for a build with another one.
gather_libraries() {
  mkdir -p "$1"
  # fmt's package checks that its library is there, though only the headers are used.
  (cd "$env_dir" && cp -a --parents include/{CLI,fmt,nlohmann,flatbuffers,yaml-cpp} lib/lib{fmt,yaml-cpp}.so* \
    lib/cmake/{fmt,yaml-cpp} share/cmake/{CLI11,nlohmann_json} "$1")
}

# pip_into FOLDER REQUIREMENT: installs one package, for its headers and libraries alone.
pip_into() {
  python -m pip install --quiet --no-deps --no-compile --root-user-action=ignore --target "$1" "$2" >&2 || exit 3
}

# Links build/executorch-install to the ExecuTorch that LAYOUTCHECK_EXECUTORCH names: the folder of a
# CMake install, or a version of the package.
install_executorch() {
  local choice=${LAYOUTCHECK_EXECUTORCH:-1.6.0} install link=$root/build/executorch-install
  if [[ -d $choice ]]; then
    install=$(readlink -f "$choice")
    if ! compgen -G "$install/*/cmake/*/executorch-config.cmake" >/dev/null; then
      echo "layoutcheck: no ExecuTorch is installed in $choice: name the package's own folder, or the prefix of \`cmake --install\`" >&2
      exit 2
    fi
  elif [[ $choice =~ ^[0-9][0-9a-z.]*$ ]]; then
    local package=$root/build/executorch-$choice
    if [[ ! -d $package ]]; then
      rm -rf "$package.new"
      pip_into "$package.new" "executorch==$choice"
      pip_into "$package.new" nvidia-cuda-runtime==13.0.96 # SlimTensor's library loads it, even on the CPU.
      mv "$package.new" "$package"
    fi
    install=$package/executorch
  else
    echo "layoutcheck: LAYOUTCHECK_EXECUTORCH is neither a version nor a folder: $choice" >&2
    exit 2
  fi
  # Installing keeps a library's old date, so make's rule of dates would miss a new build.
  local state
  state=$(echo "$install ${LAYOUTCHECK_KERNELS:-}" && find "$install"/{lib*,include}/ -type f -printf '%p %s %T@\n' | cksum)
  if [[ ! -L $link || $(cat "$link.state" 2>/dev/null) != "$state" ]]; then
    rm -rf "$root/build/executorch"
    ln -sfn "$install" "$link"
    echo "$state" >"$link.state"
  fi
}

# shellcheck disable=SC2120 # More targets are optional.
build_executorch() {
  install_executorch
  build executorch layoutcheck-executorch "$@"
}

# Builds the Python package as pip does for a user, and installs it in the tests' environment.
install_python_package() {
  extra_environment test
  CXX=clang++ CMAKE_CXX_COMPILER_LAUNCHER=ccache "$root/build/test-env/bin/python" -m pip install --quiet \
    --root-user-action=ignore --no-build-isolation --no-deps -C "build-dir=$root/build/python" \
    -C cmake.define.LAYOUTCHECK_TOOL=OFF -C cmake.define.LAYOUTCHECK_WERROR=ON -C cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON "$root" >&2 || exit 3
}
