#!/usr/bin/env bash
# Tries each way of installing Hone in a minimal Debian 12 root of its own. The X server and the
# tools that look at the window stay outside, so that they cannot hide a missing dependency.
set -euo pipefail

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$source_dir/build/check-install
# shellcheck source=packaging/fresh-root.sh
source "$source_dir/packaging/fresh-root.sh"

usage() {
    cat <<'TEXT'
Usage: ./dev check-install [--work FOLDER] [STAGE]

  clone                  Clone the latest commit; build, test and install it as the docs say
  package FILE...        Install each .deb or tarball, with only what it says that it needs
  enter ROOT COMMAND...  Run a command in a root that a stage left: clone, deb or tarball

Without STAGE: clone, and then package with what that made. It needs root. FOLDER keeps the roots,
the downloads and, in results/, logs, screenshots and packages. Default: build/check-install.
TEXT
}

# Runs COMMAND with its output in NAME's log, reports its time, and sets `status`. A step is never
# part of a condition, where the shell would ignore `set -e` throughout COMMAND.
step() {
    local log=$results/$1.log start=$SECONDS
    printf '%-28s' "$1"
    set +e
    (
        set -e
        "${@:2}"
    ) </dev/null >"$log" 2>&1
    status=$?
    set -e
    if ((status == 0)); then
        printf 'passed %5d s\n' $((SECONDS - start))
    else
        printf 'FAILED %5d s  %s\n' $((SECONDS - start)) "$log"
        tail --lines 30 "$log" | sed 's/^/    /'
        failures=$((failures + 1))
    fi
}

fresh_root() {
    make_root "$1"
    inside "$1" apt-get update
}

apt_install() {
    inside "$1" apt-get install --yes --no-install-recommends "${@:2}"
}

start_display() {
    local number
    read -r number < <(exec Xvfb -displayfd 1 -screen 0 1600x1000x24 -nolisten tcp -noreset \
        -fbdir "$work" 2>"$results/xvfb.log")
    display_server=$!
    trap 'kill "$display_server"' EXIT
    display=:$number
}

# Tunes and exports with the `hone` in BIN, then builds and runs the export's check program.
tune_and_export() {
    local root=$1 bin=$2 target=$3
    # shellcheck disable=SC2016 # Expanded inside the root.
    inside "$root" bash -exc '
        cd "$(mktemp --directory)"
        task=(matmul M=64 N=64 K=64 --target "$2" --db hone.db)
        "$1/hone" --version
        "$1/hone" tune "${task[@]}" --trials 8
        "$1/hone" export "${task[@]}" --out mm --name mm
        cc -O2 mm/mm_check.c mm/libmm.a -pthread -o mm_check
        ./mm_check' bash "$bin" "$target"
}

# Starts COMMAND, which opens the workbench on a tuning, and photographs it as PICTURE once the
# `hone` in BIN sees a valid trial in the window's database.
open_window() {
    local root=$1 bin=$2 picture=$results/$3.png data=/root/$3 tries listed
    local timed='"best_seconds": [0-9]'
    prepare_entry "$root"
    "${entry[@]}" env "DISPLAY=$display" "XDG_DATA_HOME=$data" "${@:4}" &
    window_process=$!
    trap 'kill -KILL "$window_process"' EXIT
    until DISPLAY=$display xdotool search --onlyvisible --name 'Hone$'; do
        kill -0 "$window_process" # It may be compiling, for as long as that takes.
        sleep 2
    done
    for ((tries = 0; tries < 20; ++tries)); do
        sleep 3
        listed=$(inside "$root" "$bin/hone" list --json --db "$data/hone/hone.db")
        [[ ! $listed =~ $timed ]] || break
    done
    sleep 3
    xwdtopnm "$work/Xvfb_screen0" | pnmtopng >"$picture"
    echo "$listed"
    kill -0 "$window_process"
    [[ $listed =~ $timed ]]
}

try_programs() {
    local name=$1 root=$2 bin=$3
    step "$name-tune-export" tune_and_export "$root" "$bin" cpu
    step "$name-window" open_window "$root" "$bin" "$name-window" "$bin/hone-gui" --tune matmul
}

unpack_tarball() {
    mkdir "$work/$1/opt/unpacked"
    tar --extract --file "$2" --directory "$work/$1/opt/unpacked" --strip-components 1
}

install_deb() {
    fresh_root deb
    cp "$1" "$work/deb/tmp/hone.deb"
    apt_install deb /tmp/hone.deb
}

install_recommended() {
    inside deb apt-get satisfy --yes --no-install-recommends "$(dpkg-deb --field "$1" Recommends)"
}

install_tarball() {
    local packages
    fresh_root tarball
    unpack_tarball tarball "$1"
    mapfile -t packages < <(grep '^[^#]' "$work/tarball/opt/unpacked/share/doc/hone/debian-run.txt")
    apt_install tarball "${packages[@]}"
}

check_package() {
    if [[ $1 == *.deb ]]; then
        step deb-install install_deb "$1"
        ((status == 0)) || return 0
        try_programs deb deb /usr/bin
        step deb-recommended install_recommended "$1"
        ((status == 0)) || return 0
        step deb-vulkan tune_and_export deb /usr/bin vulkan
    else
        step tarball-install install_tarball "$1"
        ((status == 0)) || return 0
        try_programs tarball tarball /opt/unpacked/bin
    fi
}

clone_source() {
    fresh_root clone
    apt_install clone git sudo
    echo 'APT::Get::Assume-Yes "true";' >"$work/clone/etc/apt/apt.conf.d/60yes"
    git clone --quiet --bare --no-hardlinks "$source_dir" "$work/clone/srv/hone.git"
    inside clone git clone file:///srv/hone.git checkout
    inside clone git -C checkout log --oneline --max-count 1
}

in_checkout() {
    inside clone env --chdir checkout "$@"
}

# Runs, word for word, the examples that the clone's PAGE leaves to this script.
follow() {
    local script
    script=$(python3 -B "$work/clone/root/checkout/tests/project/script_of.py" \
        packaging/check-install.sh "$1")
    in_checkout bash -exuo pipefail -c "$script"
}

make_packages() {
    follow docs/install.md
    inside clone apt-get purge hone
    cp "$work"/clone/root/checkout/build/packages/hone*.{deb,tar.gz} "$results"
    unpack_tarball clone "$results"/hone*.tar.gz
}

# The root has no installer for the vendor libraries, so it gets a copy of this machine's.
try_benchmark() {
    local peers
    peers=$(cd "$source_dir/tests/bench" && python3 -Bc 'import peers; print(peers.peer_prefix())')
    cp --archive "$peers" "$work/clone/root/checkout/build/peers"
    follow docs/performance.md
}

check_clone() {
    local built=/root/checkout/build/release/bin
    rm -f "$results"/hone*.{deb,tar.gz}
    step clone clone_source
    ((status == 0)) || return 0
    step dev-run open_window clone "$built" dev-run env --chdir checkout ./dev run
    step readme follow README.md
    step develop-preset follow docs/architecture.md
    step bundle follow docs/vulkan.md
    step benchmark try_benchmark
    step packages make_packages
    step pictures follow docs/workbench.md
    step cmake-install in_checkout cmake --install build/release --prefix /opt/installed
    mv "$work/clone/root/checkout" "$work/clone/root/moved"
    try_programs installed clone /opt/installed/bin
    try_programs unpacked clone /opt/unpacked/bin
    mv "$work/clone/root/moved" "$work/clone/root/checkout"
}

if [[ ${1:-} == --work && $# -ge 2 ]]; then
    work=$(realpath --canonicalize-missing "$2")
    shift 2
fi
stage=${1:-all}
case $stage:$# in
all:0 | clone:1 | package:[2-9]) ;;
enter:[3-9] | enter:??)
    inside "${@:2}"
    exit
    ;;
*)
    usage
    [[ $stage == --help ]] && exit
    exit 2
    ;;
esac

# Stages replace folders of $work, so it must be this script's own.
if [[ ! -f $work/.check-install && -n $(ls --almost-all "$work" 2>/dev/null) ]]; then
    echo "$work holds other files; give --work a new or empty folder" >&2
    exit 1
fi
results=$work/results
failures=0
mkdir -p "$results"
touch "$work/.check-install"
start_display
step debootstrap make_base
((status == 0)) || exit 1
packages=("${@:2}")
[[ $stage == package ]] || check_clone
[[ $stage != all ]] || packages=("$results"/hone*.{deb,tar.gz})
for package in "${packages[@]}"; do
    check_package "$package"
done
echo "$failures steps failed, in $SECONDS s. Logs and screenshots are in $results."
((failures == 0))
