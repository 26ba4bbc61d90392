# The host's side of a session: it runs the lines that the runner sends. The runner decides what to do.
# These scripts use POSIX sh and tools that GNU, BusyBox and macOS all have.

set -e
exec 3<&0 </dev/null
login_umask=$(umask)
umask 077
newline='
'
work='' stage='' watchdog='' workers='' missing_parents='' was_empty=''
# A command that runs if the session ends before the runner has closed it.
if_cut_off=''

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

# Tools get a fixed locale and time zone, while hooks keep the login's own. GNU tar reads a full pipe at once.
plain() {
  LC_ALL=C TZ=UTC0 TAR_OPTIONS='--no-unquote -b128' "$@"
}

# Ends the answer to a request. Whatever a login shell prints before the first mark is skipped.
mark() {
  printf '%s' "$boundary"
}

# Copies exactly $1 bytes. Other tools read ahead, and would swallow the next command.
take() {
  [ "$1" -lt 262144 ] || copy_blocks 262144 $(($1 / 262144)) || return
  [ $(($1 % 262144)) -eq 0 ] || copy_blocks $(($1 % 262144)) 1
}

# dd reports its figures even when all went well. That of uutils would cut off a file that it writes into.
copy_blocks() {
  { report=$(dd bs="$1" count="$2" iflag=fullblock conv=notrunc 2>&1 >&4); } 4>&1 && return
  printf '%s\n' "${report%%"$newline"*}" >&2
  return 1
}

# Writes out the next $2 bytes from the runner, unpacked by the program $1 unless that is `raw`.
payload() {
  if [ "$1" = raw ]; then
    take "$2" <&3 || kill $$
  else
    take "$2" <&3 | "$1" -dc || kill $$
  fi
}

run() {
  eval "$1"
}

# A long script comes in braces, so that half of one is a syntax error.
run_payload() {
  script=$(payload "$1" "$2")
  run "$script"
}

set_traps() {
  trap end_session EXIT
  trap 'exit 1' HUP INT PIPE TERM
}

take_orders() {
  orders=0
  while report_activity $((orders += 1)) && IFS= read -r line <&3; do
    eval "$line"
  done
}

# However the session ends. Nobody may be listening by now, so nothing is written to the connection.
end_session() {
  trap : HUP INT PIPE TERM
  exec >/dev/null 2>&1
  stop_watchdog
  wait_for_workers
  # In a subshell, so that its failure does not keep the session from closing.
  set +e
  [ -z "$if_cut_off" ] || (
    set -e
    eval "$if_cut_off"
  )
  close_session
}

wait_for_workers() {
  [ -z "$workers" ] || wait $workers $! 2>/dev/null || :
  workers=''
}

close_session() {
  stop_watchdog
  wait_for_workers
  close_stage
  [ -z "$missing_parents" ] || remove_empty_parents "$missing_parents"
  if [ -n "$work" ]; then
    protect_state
    remove_tree "$work"
  fi
  work='' missing_parents='' if_cut_off=''
}

close_stage() {
  [ -z "$stage" ] || remove_stage "$stage"
  stage=''
}

remove_stage() {
  [ ! -s "$1/detours" ] || xargs -0 rm -rf <"$1/detours" 2>/dev/null || :
  [ ! -e "$1/linking" ] || remove_stray_links "$1"
  remove_tree "$1"
}

# Also removes read-only folders.
remove_tree() {
  rm -rf "$1" 2>/dev/null || { chmod -R u+rwx "$1" && rm -rf "$1"; } 2>/dev/null || :
}
