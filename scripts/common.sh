# shellcheck shell=bash
# Shared by the scripts beside it, which source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${R2RSCOPE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/r2rscope}
# Debian gives LLVM's programs their plain names here.
PATH=/usr/lib/llvm-22/bin:$PATH

# restore_package ID VERSION: unpacks a NuGet package into the cache and prints its folder.
restore_package() {
  local folder=$cache/nuget/${1,,}/$2
  if [[ ! -e $folder/.nupkg.metadata ]]; then
    dotnet restore "$root/scripts/download.csproj" --packages "$cache/nuget" --verbosity quiet \
      -p:Package="$1" -p:PackageVersion="$2" -p:BaseIntermediateOutputPath="$cache/nuget/obj/" >&2 || return
  fi
  echo "$folder"
}

# conda_install FOLDER [OPTION...] PACKAGE...: unpacks packages of conda-forge, without those that they depend on.
conda_install() {
  micromamba create --yes --quiet --no-deps --root-prefix "$cache/conda/root" --override-channels \
    --channel conda-forge --prefix "$@" >&2
}

# Prints a folder with the latest releases of the libraries that are only headers. Debian's serve without micromamba.
latest_headers() {
  local packages=(cli11=2.7.2 libboost-headers=1.91.0 utfcpp=4.09)
  local folder
  folder=$cache/conda/$(IFS=+ && echo "${packages[*]//=/-}")
  if [[ ! -e $folder/complete ]] && command -v micromamba >/dev/null; then
    mkdir -p "$cache"
    (flock 9 && [[ -e $folder/complete ]] || conda_install "$folder" "${packages[@]}" && touch "$folder/complete") \
      9>"$cache/headers.lock"
  fi
  echo "$folder"
}

# configure PRESET [CMAKE OPTION...]
configure() {
  # Clang's code runs about a tenth faster than GCC 12's.
  if [[ -z ${CXX:-} ]] && command -v clang++-22 >/dev/null; then
    export CXX=clang++-22
  fi
  cmake -S "$root" --preset "$@" -DCMAKE_PREFIX_PATH="$(latest_headers)" --log-level=WARNING >/dev/null
}
