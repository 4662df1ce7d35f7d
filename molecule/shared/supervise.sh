#!/bin/bash
# Process 1 of a test host. When /run/reboot appears, it ends every process of the host and boots it again.
[ $$ = 1 ] || exit 2
exec 9<> <(:) # Reading it waits with no new process, which counts with 200 hosts.
while true; do
    rm -f /run/reboot
    cat /proc/sys/kernel/random/uuid >/var/lib/standin/boot_id
    echo boot >>/var/lib/standin/boots
    /usr/lib/standin/boot 9<&- &
    until [ -e /run/reboot ]; do read -rt 0.3 -u 9; done
    [ ! -x /usr/lib/standin/halt ] || /usr/lib/standin/halt 9<&-
    sleep 1
    kill -TERM -1 # Wine saves its registry at this signal.
    sleep 2
    kill -KILL -1
done
