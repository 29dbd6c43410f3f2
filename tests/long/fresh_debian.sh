#!/bin/bash
# Usage: tests/long/fresh_debian.sh [scripts] [prefix] [package]
# Tries the last commit as a newcomer would, in a minimal Debian from debootstrap. It needs root. By default, all of:
#   scripts  `scripts/run jobs/queens.flg` and `scripts/test`, in a fresh clone
#   prefix   the commands of docs/install.md that build into a prefix, as a user who is not root
#   package  those that make the .deb, which is then installed in a second system that has nothing else, and used from C
source "$(dirname "$0")/../../scripts/common.sh"

(($#)) || set -- scripts prefix package
for check in "$@"; do
    [[ $check =~ ^(scripts|prefix|package)$ ]] || wrong_usage "there is no check '$check'"
done
((EUID == 0)) || wrong_usage "this needs root"
install_missing debootstrap git
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT

# Nothing asks questions, and ranks stay on this host.
# shellcheck disable=SC2016
preamble='set -e
apt-get() { command apt-get -qq -y --no-install-recommends "$@" >/dev/null; }
export DEBIAN_FRONTEND=noninteractive OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo'

# inside SYSTEM USER: runs standard input in that user's home. The mounts and processes end with it.
inside() {
    # shellcheck disable=SC2016
    unshare --mount --pid --fork bash -ec '
        mount -t proc proc "$1/proc"
        mount --rbind /sys "$1/sys"
        mount --rbind /dev "$1/dev"
        exec chroot "$1" runuser --login "$2" -c "$3"' \
        inside "$scratch/$1" "$2" "$preamble; $(cat)" </dev/null
}

# commands HEADING: the shell block under that heading.
commands() {
    awk -v heading="## $1" '/^## / { is_under = $0 == heading } /^```/ { is_code = $0 == "```sh"; next }
                            is_under && is_code { print; found = 1 } END { exit !found }' "$root/docs/install.md"
}

# try_installed SYSTEM: a program with a standard module, on four ranks, away from any source.
try_installed() {
    inside "$1" user <<'END'
mkdir elsewhere; cd elsewhere
echo 'USE Lists; QUERY = {: Length([7,8,9])};' >prog.flg
test "$(mpirun -n 4 amno prog.flg)" = '{:3}'
END
}

# shellcheck disable=SC1091
debootstrap --variant=minbase "$(source /etc/os-release && echo "$VERSION_CODENAME")" "$scratch/builder" >/dev/null
cp /etc/hosts "$scratch/builder/etc/hosts"
echo force-unsafe-io >"$scratch/builder/etc/dpkg/dpkg.cfg.d/no-sync"
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$scratch/builder/usr/sbin/policy-rc.d" # starts no daemons
inside builder root <<<'useradd --create-home --shell /bin/bash user'
cp -a "$scratch/builder" "$scratch/bare"
git clone -q --bare "$root" "$scratch/builder/srv/amno.git"

if [[ " $* " == *" scripts "* ]]; then
    inside builder root <<<'apt-get update; apt-get install git; git clone file:///srv/amno.git; cd amno
        scripts/run jobs/queens.flg; scripts/test'
    echo "scripts: passed"
fi
[[ " $* " =~ \ (prefix|package)\  ]] || exit 0

inside builder root <<END
chown -R user /srv/amno.git
apt-get update
$(commands 'What it needs' | sed 's/^sudo //')
END
inside builder user <<<"git clone file:///srv/amno.git; cd amno; $(commands 'Into a prefix')"
try_installed builder
echo "prefix: passed"
[[ " $* " == *" package "* ]] || exit 0

inside builder user <<<"cd amno; $(commands 'As a Debian package' | grep -v '^sudo ')"
install -D -t "$scratch/bare/root/build" "$scratch"/builder/home/user/amno/build/*.deb
inside bare root <<END
apt-get update
$(commands 'As a Debian package' | sed -n 's/^sudo //p')
END
try_installed bare
cp "$root/tests/library/client.c" "$scratch/bare/root"
inside bare root <<'END'
apt-get install gcc libc6-dev libgmp-dev pkg-config
cc -fsanitize=address,undefined -fno-sanitize-recover=all -pthread -o client client.c $(pkg-config --cflags --libs libamno gmp)
./client
END
echo "package: passed"
