# Running users' commands.

# Starts a command in the background, in a process group of its own that can be ended as a whole.
start_group() {
  if command -v setsid >/dev/null; then
    setsid "$@" 3<&- &
  else
    set -m
    "$@" 3<&- &
    set +m
  fi
}

# Runs $work/command in the folder $1 for at most $2 seconds, and prints its status and output.
# The output goes through a file, so that a daemon which it starts does not hold the connection open.
run_hook() {
  rm -f "$work/late" "$work/output"
  cd "$1"
  start_group env GROUNDWORK_DESTINATION="$destination" GROUNDWORK_CHANGED="$work/changed" \
    GROUNDWORK_CHANGED0="$work/changed0" sh -c 'umask "$1"; exec sh "$2"' sh "$login_umask" "$work/command" \
    >"$work/output" 2>&1
  hook=$!
  start_group sh -c 'sleep "$1"; echo >"$3"; kill -TERM "-$2"; sleep 2; kill -KILL "-$2"' sh "$2" "$hook" \
    "$work/late" >/dev/null 2>&1
  timer=$! status=0
  wait "$hook" 2>/dev/null || status=$?
  if [ -e "$work/late" ]; then
    status=late
    kill -KILL "-$hook" 2>/dev/null || :
  fi
  kill -KILL "$timer" 2>/dev/null || :
  kill -KILL "-$timer" 2>/dev/null || :
  wait "$timer" 2>/dev/null || :
  cd "$destination"
  echo "$status"
  tail -c "$3" "$work/output"
}
