#!/usr/bin/env bash
# Packs PROGRAM, a `hone` with LLVM inside, its libraries and the GPU benchmark into ARCHIVE.
set -euo pipefail

program=$1
archive=$2
most_mebibytes=40
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
folder=$scratch/hone
mkdir -p "$folder"/{bin,lib,bench,licences}

# Copies the notice of the Debian package that owns a file.
add_notice() {
    local owner
    owner=$(dpkg-query --search "*/${1##*/}" 2>/dev/null | head -n 1) || return 0
    owner=${owner%%:*}
    [[ ! -f /usr/share/doc/$owner/copyright ]] ||
        cp "/usr/share/doc/$owner/copyright" "$folder/licences/$owner"
}

strip -o "$folder/bin/hone" "$program"
# The other machine's Vulkan driver is loaded into the same process, and needs that machine's own
# C and C++ runtimes.
own='^(libc|libm|libdl|librt|libpthread|libstdc\+\+|libgcc_s)\.so'
while read -r name arrow path _; do
    [[ $arrow == '=>' && ! $name =~ $own ]] || continue
    cp --dereference "$path" "$folder/lib/$name"
    add_notice "$path"
done < <(ldd "$program")
for linked in llvm-config-19 libglslang.a libSPIRV-Tools.a json_fwd.hpp CLI.hpp; do
    add_notice "$linked"
done
cp "$root/LICENSE" "$folder"
cp "$root"/tests/bench/gpu*.py "$folder/bench"
cp "$root/packaging/bundle-dev.sh" "$folder/dev"

tar --create --gzip --owner=0 --group=0 --directory "$scratch" --file "$archive" hone
bytes=$(stat --format=%s "$archive")
echo "$archive: $((bytes >> 20)) MiB"
if ((bytes >= most_mebibytes << 20)); then
    echo "The bundle must stay under $most_mebibytes MiB." >&2
    exit 1
fi
