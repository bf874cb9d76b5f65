# shellcheck shell=bash
# Minimal Debian 12 roots under $work, for check-install.sh. Every mount is made in a namespace
# that ends with its command, so none can be left behind or be deleted through.

# Prints "URI SUITE" for each Debian 12 source of this machine's apt.
debian_sources() {
    # shellcheck disable=SC2016 # The fields are apt's.
    apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Origin: Debian' |
        grep -E ' bookworm(-updates|-security)?$' | sort --unique
}

# Makes $work/base, unless an earlier run has.
make_base() {
    local base=${work:?}/base mirror proxy=${http_proxy:-}
    [[ ! -d $base ]] || return 0
    if ! mirror=$(debian_sources | grep -m 1 ' bookworm$'); then
        echo "apt has no list of Debian 12's packages here; run apt-get update" >&2
        return 1
    fi
    eval "$(apt-config shell proxy Acquire::http::Proxy)"
    rm -rf --one-file-system "$base.partial"
    mkdir -p "$work/archives/partial"
    http_proxy=$proxy unshare --mount debootstrap --variant=minbase --cache-dir="$work/archives" \
        bookworm "$base.partial" "${mirror% *}"
    mv "$base.partial" "$base"
}

# Replaces the root NAME by a copy of the base that reaches the network as this machine does.
make_root() {
    local root=$work/$1
    rm -rf --one-file-system "$root"
    cp --archive "$work/base" "$root"
    debian_sources | sed 's/.*/deb & main/' >"$root/etc/apt/sources.list"
    apt-config dump Acquire::http Acquire::https Acquire::Check-Valid-Until Acquire::Check-Date \
        >"$root/etc/apt/apt.conf.d/50host"
    cat /etc/resolv.conf >"$root/etc/resolv.conf"
    echo "127.0.0.1 localhost $HOSTNAME" >"$root/etc/hosts"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/no-sync"
    # No package starts its daemon.
    printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
    chmod +x "$root/usr/sbin/policy-rc.d"
}

# Runs as process 1 of new namespaces: mounts what ROOT needs, moves into it and runs COMMAND.
become_root() {
    local root=$1 archives=$2 device
    mount --bind "$root" "$root"
    cd "$root" || return
    mount --types proc proc proc
    mount --rbind /sys sys
    mount --bind "$archives" var/cache/apt/archives
    mount --types tmpfs --options mode=755 tmpfs dev
    for device in null zero full random urandom tty; do
        touch "dev/$device"
        mount --bind "/dev/$device" "dev/$device"
    done
    mkdir dev/pts dev/shm
    mount --types devpts --options newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
    mount --types tmpfs tmpfs dev/shm
    ln -s pts/ptmx dev/ptmx
    ln -s /proc/self/fd dev/fd
    ln -s fd/0 dev/stdin
    ln -s fd/1 dev/stdout
    ln -s fd/2 dev/stderr
    # Unlike chroot, this leaves programs free to make namespaces of their own.
    pivot_root . mnt
    umount --lazy /mnt
    cd /root || return
    "${@:3}"
    exit # The shell stays until now, to reap orphans.
}

# Sets `entry` to the words that run a command in the root NAME, with a bare environment.
prepare_entry() {
    local name
    entry=(env --ignore-environment HOME=/root USER=root DEBIAN_FRONTEND=noninteractive
        PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin)
    for name in HONE_WARNINGS_AS_ERRORS CMAKE_BUILD_PARALLEL_LEVEL TERM {http,https,no}_proxy; do
        [[ -z ${!name:-} ]] || entry+=("$name=${!name}")
    done
    entry+=(unshare --mount --pid --fork --kill-child
        bash -ec "$(declare -f become_root); become_root \"\$@\"" bash "$work/$1" "$work/archives")
}

# Runs COMMAND in the root NAME, in /root. Whatever it starts ends with it.
inside() {
    prepare_entry "$1"
    "${entry[@]}" "${@:2}"
}
