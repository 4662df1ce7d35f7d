#!/bin/bash
# Process 1 of a test host, in its own net, mount, pid, uts and ipc namespaces.
# Usage: init.sh NAME ADDRESS IMAGE FOLDER. The root is an overlay of FOLDER/upper on IMAGE.
set -euo pipefail
[ $$ = 1 ] || { echo "init.sh runs only as process 1 of a new namespace" >&2; exit 2; }
name=$1 address=$2 image=$3 folder=$4

hostname "$name"
# A throwaway host need not wait for the disk, which it shares with the others. The benchmark's hosts do wait.
[ -n "${GPULAB_DURABLE_HOSTS:-}" ] || volatile=,volatile
mount -t overlay overlay -o "lowerdir=$image,upperdir=$folder/upper,workdir=$folder/work${volatile:-}" "$folder/root"
cd "$folder/root"
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys # Nothing inside can change this machine's settings.
mkdir -p sys/devices dev mnt/{small,medium} var/lib/standin .old
# The rest of /sys is plain files, through which a test plugs cards in and a stand-in module is "loaded".
mount --bind -o ro /sys/devices sys/devices
cat /proc/sys/kernel/random/uuid >var/lib/standin/boot_id
mount --bind var/lib/standin/boot_id proc/sys/kernel/random/boot_id
mount -t tmpfs -o mode=755,size=64m tmpfs mnt/small
mount -t tmpfs -o mode=755,size=7g tmpfs mnt/medium
[ -d wine ] || mount -t tmpfs -o size=100m tmpfs tmp # Too small for a wheel, as on many machines.
mount -t tmpfs -o mode=755 tmpfs dev
cp -a /dev/{null,zero,full,random,urandom,tty} dev/
mkdir dev/pts
mkdir -m 1777 dev/shm
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
[ ! -d "$folder/shared-home" ] || mount --bind "$folder/shared-home/" home/student
echo "127.0.0.1 localhost $name" >etc/hosts
: >etc/resolv.conf

until ip link show eth0 &>/dev/null; do sleep 0.01; done
ip addr add "$address/24" dev eth0 # No default route: a host reaches the controller and nothing else.
ip link set eth0 up
ip link set lo up
pivot_root . .old
hash -r
umount -l /.old
exec env -i PATH=/usr/sbin:/usr/bin /usr/bin/setpriv \
    --bounding-set -sys_module,-sys_boot,-sys_time,-sys_rawio,-sys_admin,-mknod /usr/lib/standin/supervise
