# A connection can die without a word, and would leave the session holding its lock. Two files in the work
# folder show that the runner is still there: `activity` changes with each order, and the runner changes
# `pulse` through a second session, which neither a slow transfer nor a long command holds up.

# Only the first line counts. Emptying the file first would make ext4 write it to disk each time.
report_activity() {
  [ -z "$work" ] || echo "$1" 1<>"$work/activity"
}

# Runs a command that has a time limit of its own. The watchdog leaves the rest of this order alone.
patiently() {
  report_activity patient
  "$@"
}

# Cuts the session off after $1 seconds without a sign of the runner.
watch_runner() {
  report_activity opened
  echo 0 >"$work/pulse"
  (
    trap - EXIT HUP INT PIPE TERM
    last='' silent=0
    while [ $silent -lt "$1" ]; do
      sleep 5 && kill -0 $$ && [ -d "$work" ] || exit 0
      read -r activity <"$work/activity" || :
      read -r pulse <"$work/pulse" || :
      silent=$((silent + 5))
      [ "$activity $pulse" = "$last" ] && [ "$activity" != patient ] || silent=0
      last="$activity $pulse"
    done
    trap '' TERM
    # The shell runs its trap only once the tool that waits for the connection has ended.
    kill -TERM $$ $(descendants_of $$)
  ) >/dev/null 2>&1 3<&- &
  watchdog=$!
}

stop_watchdog() {
  [ -z "$watchdog" ] || kill "$watchdog" 2>/dev/null || :
  watchdog=''
}

descendants_of() {
  if [ -e /proc/self/stat ]; then
    cat /proc/[0-9]*/stat | sed 's/ (.*) . / /'
  else
    ps -A -o pid= -o ppid=
  fi | awk -v root="$1" '
    { parent[$1] = $2 }
    END { for (id in parent) for (up = id; up in parent;) if ((up = parent[up]) == root) { print id; break } }'
}
