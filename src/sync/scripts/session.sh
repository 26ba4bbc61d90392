# The host's side of a session: it runs the lines that the runner sends. The runner decides what to do.
# These scripts use POSIX sh and tools that GNU, BusyBox and macOS all have.

set -e
unset OPENING
exec 3<&0 </dev/null
login_umask=$(umask)
umask 077
newline='
'
work='' stage='' watchdog='' workers='' missing_parents='' was_empty=''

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

# Writes out the next $2 bytes from the runner, unpacked if $1 is gzip.
payload() {
  if [ "$1" = gzip ]; then
    take "$2" <&3 | gzip -dc || kill $$
  else
    take "$2" <&3 || kill $$
  fi
}

run() {
  report_activity working
  eval "$1"
}

# A long script comes in braces, so that half of one is a syntax error.
run_payload() {
  script=$(payload "$1" "$2")
  run "$script"
}

# Only the first line counts. Emptying the file first would make ext4 write it to disk each time.
report_activity() {
  [ -z "$work" ] || echo "$1" 1<>"$work/activity"
}

set_traps() {
  trap close_session EXIT
  trap 'exit 1' HUP INT PIPE TERM
}

take_orders() {
  orders=0
  while report_activity $((orders += 1)) && IFS= read -r line <&3; do
    eval "$line"
  done
}

# A connection can die without a word. Ends the session, and so its lock, after $1 seconds of silence.
watch_runner() {
  report_activity working
  (
    trap - EXIT HUP INT PIPE TERM
    last='' silent=0
    while sleep 5 && kill -0 $$ && [ -d "$work" ]; do
      read -r now <"$work/activity" || :
      if [ "$now" = "$last" ] && [ "$now" != working ]; then silent=$((silent + 5)); else silent=0; fi
      last=$now
      [ $silent -lt "$1" ] || kill -KILL $$
    done
  ) >/dev/null 2>&1 3<&- &
  watchdog=$!
}

close_session() {
  [ -z "$workers" ] || wait $workers $! 2>/dev/null || :
  [ -z "$watchdog" ] || kill "$watchdog" 2>/dev/null || :
  close_stage
  [ -z "$missing_parents" ] || remove_empty_parents "$missing_parents"
  [ -z "$work" ] || remove_tree "$work"
  work='' watchdog='' missing_parents=''
}

close_stage() {
  [ -z "$stage" ] || remove_stage "$stage"
  stage=''
}

remove_stage() {
  [ ! -s "$1/detours" ] || xargs -0 rm -rf <"$1/detours" 2>/dev/null || :
  remove_tree "$1"
}

# Also removes read-only folders.
remove_tree() {
  rm -rf "$1" 2>/dev/null || { chmod -R u+rwx "$1" && rm -rf "$1"; } 2>/dev/null || :
}
