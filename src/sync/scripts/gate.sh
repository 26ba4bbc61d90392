# The health gate. The host decides here by itself, so that the outcome does not depend on the connection.
# The runner defines these functions for each sync (see activate.ts):
#   verify         runs `verify`
#   activate       runs `onChange`
#   is_healthy     runs the health check
#   restore_files  puts the previous files back, from any point of the change
#   reactivate     runs `onChange` for them
#   after_change   runs `afterChange`

# Runs once the new files are in place. $1 says whether there is anything to roll back.
pass_gate() {
  if verify && activate && is_healthy; then
    if_cut_off='when_cut_off after_change'
    drop_rollback_copies
    report passed
    after_change || :
  else
    report failed
    [ "$1" != with-rollback ] || roll_back
  fi
  if_cut_off=''
}

roll_back() {
  close_stage
  # A shell ignores `set -e` inside any condition, so the status has to be taken outside one.
  set +e
  said=$(
    exec 2>&1 3<&-
    set -e
    restore_files
  )
  restored=$?
  set -e
  if [ "$restored" != 0 ]; then
    # Only the subshell knew the name of its stage, and BusyBox runs no exit trap inside another.
    remove_stale_stages
    report "unrestored $said"
    return 0
  fi
  if_cut_off='when_cut_off revive'
  # If they stay, the next sync finds nothing left to undo.
  drop_rollback_copies || :
  report "restored $said"
  revive
}

revive() {
  changed_list=undone
  reactivate || return 0
  resume_service
}

# For a sync that ends after `beforeChange`, with no file changed. That may have stopped what `onChange` starts.
abandon_change() {
  activate || return 0
  resume_service
}

# Undoes `beforeChange`, if the host is fit for it.
resume_service() {
  is_healthy || return 0
  report revived
  after_change || :
}

# Arguments: seconds before the first attempt, seconds between attempts, how many may fail, how many must
# pass in a row, and the function that makes one.
check_health() {
  failures=0 passes=0
  [ "$1" = 0 ] || sleep "$1" || return
  while :; do
    if "$5"; then
      passes=$((passes + 1))
      [ "$passes" -lt "$4" ] || return 0
    else
      passes=0 failures=$((failures + 1))
      [ "$failures" -lt "$3" ] || return 1
      report "retrying $failures"
    fi
    [ "$2" = 0 ] || sleep "$2" || return
  done
}

# Runs a command when the session has ended early. Another Ctrl-C must not stop it halfway.
when_cut_off() {
  trap : HUP INT PIPE TERM
  "$@"
}
