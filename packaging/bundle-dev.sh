#!/bin/sh
# The `dev` of a bundle, which has nothing to build.
set -eu
root=$(cd "$(dirname "$0")" && pwd)

if [ "${1:-}" = run ]; then
    shift
    exec "$root/bin/hone" "$@"
elif [ "${1:-}" = bench ] && [ "${2:-}" = gpu ]; then
    shift 2
    exec python3 "$root/bench/gpu.py" --hone "$root/bin/hone" "$@"
fi
echo 'Usage: ./dev run ARGS... | ./dev bench gpu [ARGS...]' >&2
exit 2
