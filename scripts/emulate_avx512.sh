#!/usr/bin/env bash
# Runs tests on the AVX-512 tier without such a CPU, under the Bochs emulator. The arguments are those of `cargo test`:
#
#     scripts/emulate_avx512.sh -p tensor-expr --lib -- math:: matmul::
#
# It needs x86-64 Linux with Debian's bochs, bochsbios, bochs-term, vgabios, busybox-static, isolinux, syslinux-common
# and genisoimage, and a kernel such as that of linux-image-cloud-amd64. KERNEL names one outside /boot. The guest has
# one core, no network and none of the project's files. It is stopped after LIMIT seconds, an hour by default.
#
# The CPU is a Skylake, which has no VBMI, so the code that needs that is not run.
#
# Bochs 2.7 wrongly rejects a gather whose indices are in a register above 15. A test that ends with "Illegal
# instruction" may have met one: the guest prints the address.
set -euo pipefail
kernel=$(realpath -e "${KERNEL:-$(printf '%s\n' /boot/vmlinuz-* | tail -1)}")
cd "$(dirname "$0")/.."
build=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do
    build+=("$1")
    shift
done
[ $# = 0 ] || shift

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{disc,root/{bin,dev,proc,tests,tmp}}
# With a target, the flag spares the procedural macros, which cannot be static.
RUSTFLAGS="${RUSTFLAGS:-} -C target-feature=+crt-static" cargo test --release --no-run \
    --target x86_64-unknown-linux-gnu --message-format json-render-diagnostics "${build[@]}" |
    sed -n 's/.*"test":true},.*"executable":"\([^"]*\)".*/\1/p' | xargs -r -d '\n' cp -t "$work/root/tests"

cd "$work"
cp /bin/busybox root/bin
cat > root/init <<END
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t devtmpfs dev /dev
verdict=PASSED
for feature in avx2 fma f16c avx512f avx512bw avx512dq avx512vl; do
    grep -qw \$feature /proc/cpuinfo || verdict="FAILED: no \$feature"
done
for program in /tests/*; do
    \$program --color never ${*@Q} || verdict=FAILED
done
dmesg | grep -E 'traps:|segfault'
echo "Emulation \$verdict"
# Setting the terminal waits for its output.
stty sane
poweroff -f
END
chmod +x root/init
(cd root && find . | busybox cpio -o -H newc > ../disc/initrd)
cp "$kernel" disc/linux
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc
# Bochs misreports the size of the compact register state, at which Linux would turn AVX off.
echo 'default linux initrd=initrd console=ttyS0,115200 quiet mitigations=off clearcpuid=xsaves,xsavec' > disc/isolinux.cfg
genisoimage -quiet -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table -o disc.iso disc

cat > bochsrc <<END
cpu: model=corei7_skylake_x, ips=200000000, reset_on_triple_fault=0
memory: guest=1024, host=1024
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial
display_library: term
sound: driver=dummy
speaker: enabled=0
panic: action=fatal
END
touch serial
# Debian's Bochs starts in its debugger, which `c` continues.
echo c | TERM=vt100 timeout -s KILL "${LIMIT:-3600}" bochs -q -f bochsrc > log 2>&1 &
emulator=$!
trap 'kill -- -$emulator 2> /dev/null || true; rm -rf "$work"' EXIT
tail -n +1 -f --pid $emulator serial
grep -q '^Emulation ' serial || tail log
grep -q '^Emulation PASSED' serial
