# Running users' commands. Each is the file $work/hookNUMBER, which keeps it out of the process list.

# Tells the runner of an event. The text must not be empty.
report() {
  printf '%s' "$1"
  mark
}

# Reports the content of each of these files that is there.
report_texts() {
  for file; do
    [ -f "$file" ] && [ -s "$file" ] && [ -r "$file" ] || continue
    cat "$file"
    report "$newline"
  done
}

# Arguments: the hook's number, its folder, its time limit, and how many bytes of its output to report.
# Fails if the hook does.
run_hook() {
  report "started $1"
  outcome=$({ supervise_hook "$@" | collect_output "$4"; } 4>&1 2>/dev/null 3<&-) || outcome=''
  report "ended $1 $outcome"
  case $outcome in "0$newline"*) return 0 ;; esac
  return 1
}

# Prints the hook's output and then $end_of_output. Its status, or `late`, goes to descriptor 4.
supervise_hook() {
  trap : HUP INT
  exec 5>&1
  status=0
  timer=$(become_hook "$@") || status=$?
  if ! kill -KILL "$timer"; then
    status=late
    sleep 2
  fi
  echo "$status" >&4
  printf '%s' "$end_of_output"
}

# A hook runs in the foreground, because a shell starts background commands with SIGINT ignored.
become_hook() {
  hook=$(exec sh -c 'echo "$PPID"')
  (limit_time "$hook" "$3" &)
  exec >&5 2>&5 4>&- 5>&-
  cd "$2" || exit
  umask "$login_umask"
  export GROUNDWORK_DESTINATION="$destination" GROUNDWORK_CHANGED="$work/$changed_list"
  export GROUNDWORK_CHANGED0="${GROUNDWORK_CHANGED}0"
  ! command -v setsid >/dev/null || exec setsid sh -e "$work/hook$1"
  exec sh -e "$work/hook$1"
}

# Prints the id of a timer. Unless that is killed within $2 seconds, ends process $1 and all that it started.
limit_time() {
  exec 4>&- 5>&-
  sleep "$2" >/dev/null &
  echo $!
  exec >/dev/null
  wait $! || exit 0
  set +e
  # The process group also holds those that have lost their parent, but there is one only under setsid.
  doomed="-$1 $1 $(descendants_of "$1")"
  for process in $doomed; do kill -TERM "$process"; done
  sleep 2
  for process in $doomed; do kill -KILL "$process"; done
}

# Prints the last $1 bytes of a hook's output, which never touches the disk. A daemon that the hook has
# started keeps the pipe open, and would die of a closed one, so what it writes later is read and dropped.
collect_output() {
  trap '' HUP INT
  exec 4>&-
  while piece=$(dd bs=1048576 count=1 && echo .) && [ "$piece" != . ]; do
    printf '%s' "${piece%.}"
    case $piece in *"$end_of_output"*) break ;; esac
  done | tail -c "$1" || :
  # Keeps the caller's command substitution from dropping final newlines.
  echo .
  exec 5<&0
  cd /
  exec cat <&5 >/dev/null 5<&- &
}
