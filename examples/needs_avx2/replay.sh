#!/bin/sh
# A test that fails on one kind of CPU only, and the command that says why. QEMU plays the old host.
# usage: replay.sh PROGRAM, with opvet and qemu-x86_64 on the PATH
program=${1:?name the needs_avx2 program}
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
ulimit -c 0

run_on_both() {
  opvet stress --runs 6 --db "$folder/$1.db" -- "$program" --gtest_filter="$1.*"
  opvet stress --runs 6 --db "$folder/$1.db" -- qemu-x86_64 -cpu Nehalem "$program" --gtest_filter="$1.*"
}

echo "== Without a gate"
run_on_both Before >/dev/null
opvet history explain --db "$folder/Before.db"

echo "== With the gate"
run_on_both After
opvet history explain --db "$folder/After.db"
