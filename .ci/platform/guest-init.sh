#!/bin/bash
# The guest's first process. It makes a system of the unpacked packages, runs
# the tests, and turns the machine off.
export PATH=/usr/bin:/bin:/usr/sbin:/sbin LANG=C.UTF-8

busybox mount -t proc proc /proc
busybox mount -t sysfs sys /sys
busybox mount -t securityfs security /sys/kernel/security
busybox mount -t devtmpfs dev /dev
mkdir -p /dev/pts /dev/shm /home/user
busybox mount -t devpts pts /dev/pts
busybox mount -t tmpfs shm /dev/shm
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
ln -s mawk /usr/bin/awk
busybox ip link set lo up
insmod /cell/overlay.ko

printf '%s\n' root:x:0:0::/root:/bin/bash user:x:1000:1000::/home/user:/bin/bash >/etc/passwd
printf '%s\n' root:x:0: user:x:1000: >/etc/group
echo '127.0.0.1 localhost' >/etc/hosts
chmod 1777 /tmp /var/tmp
chown -R user: /home/user /cell

# The tests ask go where the module is, and to build what is already built.
cat >/usr/bin/go <<'GO'
#!/bin/sh
case $1 in
env) echo '{"GOMOD": "/cell/go.mod"}' ;;
build) ;;
*) exit 2 ;;
esac
GO
chmod +x /usr/bin/go

# Root compiles the Python modules once, or every test would do it again.
python3 -c 'import ctypes, multiprocessing.managers, multiprocessing.popen_fork, socket, struct, traceback'

bash /cell/guest-tests.sh </dev/null 2>&1 | cat
busybox poweroff -f
