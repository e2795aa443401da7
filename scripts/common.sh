# shellcheck shell=bash
# Shared by the scripts beside it, which source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${R2RSCOPE_CACHE:-$root/.cache}

# restore_package ID VERSION: unpacks a NuGet package into the cache and prints its folder.
restore_package() {
  local folder=$cache/nuget/${1,,}/$2
  if [[ ! -e $folder/.nupkg.metadata ]]; then
    dotnet restore "$root/scripts/download.csproj" --packages "$cache/nuget" --verbosity quiet \
      -p:Package="$1" -p:PackageVersion="$2" -p:BaseIntermediateOutputPath="$cache/nuget/obj/" >&2 || return
  fi
  echo "$folder"
}

# configure PRESET [CMAKE OPTION...]
configure() {
  # Clang's code runs about a tenth faster than GCC 12's.
  if [[ -z ${CXX:-} ]] && command -v clang++-19 >/dev/null; then
    export CXX=clang++-19
  fi
  cmake -S "$root" --preset "$@" --log-level=WARNING >/dev/null
}
