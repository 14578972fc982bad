#!/usr/bin/env bash
# vm.sh amd64|arm64 SERIES
#
# Boots Debian 12's newest kernel of a series in QEMU, with no network device,
# and runs guest-tests.sh there. To try less, set CELL_GUEST_RUN to a pattern of
# test names, as for go test -run. Delete the cache to get a newer kernel.
set -euo pipefail
arch=$1 series=$2
parts=$PWD/.ci/platform cache=$CELL_PLATFORM_CACHE/linux-$arch
export PATH=$PATH:/usr/sbin

case $arch in
amd64) qemu=(qemu-system-x86_64 -cpu qemu64) package=qemu-system-x86 console=ttyS0 ;;
arm64) qemu=(qemu-system-aarch64 -M virt -cpu cortex-a72) package=qemu-system-arm console=ttyAMA0 ;;
esac
userland=(apparmor base-files bash busybox coreutils dash diffutils findutils git grep kmod mawk python3 sed util-linux)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

install_tools() {
	if command -v "${qemu[0]}" >/dev/null && command -v mke2fs >/dev/null; then
		return
	fi
	local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
	[ "$EUID" -eq 0 ] || apt=(sudo -n "${apt[@]}")
	"${apt[@]}" update
	"${apt[@]}" install --no-install-recommends "$package" e2fsprogs >/dev/null
}

# guest_apt runs an apt program for the guest's architecture, on lists of its own
# and as if nothing were installed. It changes nothing on the host.
guest_apt() {
	"$1" -qq -o "APT::Architecture=$arch" -o "APT::Architectures=$arch" -o "APT::Sandbox::User=$(id -un)" \
		-o "Dir::State=$work/apt" -o "Dir::State::status=/dev/null" -o "Dir::Cache=$work/apt" \
		-o Debug::NoLocking=1 "${@:2}"
}

update_lists() {
	[ ! -d "$work/apt" ] || return 0
	mkdir -p "$work"/apt/{lists,archives}/partial
	guest_apt apt-get update
}

fetch_userland() {
	[ ! -d "$cache/root" ] || return 0
	update_lists
	guest_apt apt-get install --yes --download-only --no-install-recommends "${userland[@]}"
	for deb in "$work"/apt/archives/*.deb; do
		dpkg -x "$deb" "$work/userland"
	done
	rm -rf "$work"/userland/usr/share/{doc,info,locale,man}
	mv "$work/userland" "$cache/root"
}

fetch_kernel() {
	[ ! -d "$cache/$series" ] || return 0
	update_lists
	local image
	image=$(guest_apt apt-cache pkgnames "linux-image-$series." | grep -- "-cloud-$arch\$" | sort -V | tail -n 1) || {
		echo "apt has no Linux $series for $arch: the host must have Debian 12's sources"
		exit 1
	}
	(cd "$work" && guest_apt apt-get download "$image")
	dpkg -x "$work"/linux-image-*.deb "$work/image"
	mkdir "$work/kernel"
	cp "$work"/image/boot/vmlinuz-* "$work/kernel/vmlinuz"
	find "$work/image" -name 'overlay.ko*' -exec xz -dcf {} + >"$work/kernel/overlay.ko"
	mv "$work/kernel" "$cache/$series"
}

# The guest has no Go, so the binaries go where the tests would have built them.
make_disk() {
	local root=$work/root
	cp -a "$cache/root" "$root"
	mkdir -p "$root/cell/dist/test"
	export CGO_ENABLED=0 GOOS=linux GOARCH=$arch
	go build -buildvcs=false -o "$root/cell/dist/test/" ./cmd/cell
	go test -c -vet=off -o "$root/cell/" ./internal/safety/jail ./e2e
	cp -r "$cache/$series/overlay.ko" "$parts/guest-tests.sh" packaging "$root/cell/"
	install "$parts/guest-init.sh" "$root/init"
	printf %s "${CELL_GUEST_RUN:-}" >"$root/cell/run"
	chmod -R a+rX "$root"
	mke2fs -q -t ext4 -O ^has_journal -d "$root" "$work/disk" 2G >/dev/null
}

# With -icount the guest's clock counts its own instructions, so that a busy host
# makes no test time out. With norandmaps QEMU can reuse the code it has translated.
boot() {
	timeout --foreground 1h "${qemu[@]}" -accel tcg -icount shift=0 -rtc clock=vm -m 2048 \
		-nic none -display none -monitor none -serial stdio -no-reboot \
		-drive "file=$work/disk,format=raw,if=none,id=disk,cache=unsafe" -device nvme,drive=disk,serial=cell \
		-kernel "$cache/$series/vmlinuz" \
		-append "console=$console root=/dev/nvme0n1 rootwait rw init=/init quiet panic=-1 mitigations=off norandmaps" \
		</dev/null
}

mkdir -p "$cache"
install_tools
fetch_userland
fetch_kernel
make_disk
echo "Booting, after $SECONDS s of fetching and building."
boot | sed -u 's/\r$//' | tee "$work/console"

# Only the guest's own word counts: QEMU also exits with 0 after a panic.
verdict=$(grep -a '^guest \(passed\|failed\): ' "$work/console") || verdict='guest failed: it stopped before the end'
echo "${verdict#*: }"
[[ $verdict == 'guest passed: '* ]]
