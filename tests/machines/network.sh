#!/usr/bin/env bash
# Trains across three network namespaces whose links have a delay, cuts one off, and resumes on two.
# The namespaces reach only each other. It needs root, and the finished build/ of tools/test.sh.
#   tests/machines/network.sh [MILLISECONDS]
set -euo pipefail
# shellcheck source=tests/machines/job.sh
source "$(dirname "$(readlink -f "$0")")/job.sh"
install_packages <(echo iproute2)
write_job

prefix=plite$$-
clean_up() {
  for name in switch 1 2 3; do
    ip netns pids "$prefix$name" 2>/dev/null | xargs -r kill -KILL 2>/dev/null || true
    ip netns delete "$prefix$name" 2>/dev/null || true
  done
  rm -rf "$work"
}
trap clean_up EXIT

ip netns add "${prefix}switch"
coproc ip netns exec "${prefix}switch" python3 "$root/tests/machines/switch.py" "${1:-1}" port{1,2,3}
read -r _ <&"${COPROC[0]}"
for host in 1 2 3; do
  ip netns add "$prefix$host"
  ip -n "${prefix}switch" link set "port$host" netns "$prefix$host"
  ip -n "$prefix$host" address add "10.77.0.$host/24" dev "port$host"
  ip -n "$prefix$host" link set "port$host" mtu 9000 up
  ip -n "$prefix$host" link set lo up
  # mpirun exits only once TCP gives up on the lost host, which by default takes 15 minutes.
  ip netns exec "$prefix$host" sh -c 'echo 4 >/proc/sys/net/ipv4/tcp_retries2'
done

# mpirun starts its daemons through this in place of ssh. Each host gets a name of its own.
cat >enter <<END
#!/bin/sh
host=\${1##*.}
shift
exec ip netns exec $prefix\$host unshare --uts sh -c "hostname host\$host; \$*"
END
chmod +x enter

# train_on HOSTS
train_on() {
  ./enter 1 timeout -k 5 60 mpirun --allow-run-as-root --host "$1" --bind-to none -x PATH \
    --mca plm_rsh_agent "$work/enter" --mca plm_rsh_no_tree_spawn 1 --mca mpi_yield_when_idle 1 \
    --mca pml ob1 --mca btl self,tcp --mca rtc ^hwloc \
    paddle_trainer train --config=net.prototxt --save_dir=run --resume --threads=1 --json --rank_timeout=5
}

echo "== three machines, until the third is cut off"
train_on 10.77.0.1,10.77.0.2,10.77.0.3 </dev/null >/dev/null 2>first.log &
job=$!
until compgen -G 'run/checkpoint-*.safetensors' >/dev/null; do
  kill -0 $job 2>/dev/null || fail "the job ended early: $(cat first.log)"
  sleep 0.05
done
ip -n "${prefix}3" link set port3 down
cut_at=$SECONDS
status=0
wait $job || status=$?
grep 'ranks 3  machines 3' first.log || fail "expected three machines: $(cat first.log)"
grep -m1 'error: .*lost its network' first.log || fail "expected a clear error: $(cat first.log)"
((status == 1)) || fail "expected the exit code 1, got $status"
echo "The job ended $((SECONDS - cut_at)) seconds after the cut."

echo "== resuming on two"
train_on 10.77.0.1,10.77.0.2 </dev/null >result.json 2>second.log || fail "$(cat second.log)"
grep 'resuming from' second.log
expect_loss_of_one_process result.json
