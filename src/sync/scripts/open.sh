# The state folder. It holds a claim for each owner and destination, a work folder for each live
# session, which is also its lock, and the copies saved of other people's files.

# Sets $destination to the physical form of $1, and $missing to how many of its folders do not exist.
resolve_destination() {
  existing=$1 rest='' missing=0
  while [ -n "$existing" ] && [ ! -e "$existing" ]; do
    [ ! -L "$existing" ] || fail "$existing is a link to nothing."
    rest=/${existing##*/}$rest existing=${existing%/*} missing=$((missing + 1))
  done
  [ -d "$existing/" ] || fail "$existing is not a folder."
  cd -P "$existing/" 2>/dev/null || fail "Permission denied: cannot enter $existing."
  destination=${PWD%/}$rest
  [ -n "$destination" ] || fail "$1 leads to the root folder."
}

contains() {
  case $2/ in "$1"/*) return 0 ;; esac
  return 1
}

overlaps() {
  contains "$1" "$destination" || contains "$destination" "$1"
}

# Sets $state, and $second_state for the folder that this user's other syncs may have chosen.
choose_state() {
  if [ "$uid" = 0 ]; then spare=/var/lib/cdktf-groundwork; else spare=/var/tmp/cdktf-groundwork-$uid; fi
  state=$1 second_state=''
  if [ -z "$state" ]; then
    state=$spare
    if [ -w "${HOME:-}" ] && home=$(cd -P "$HOME" 2>/dev/null && pwd); then
      state=${home%/}/.local/state/cdktf-groundwork second_state=$spare
      # Hosts that share a home folder do not share their destinations.
      [ "$(stat -f -c %T "$home" 2>/dev/null)" != nfs ] || state=$state/$(uname -n)
      if overlaps "$state"; then second_state=$state state=$spare; fi
    fi
  fi
  ! overlaps "$state" || fail "The state folder $state must lie outside the destination. Set stateDirectory."
  [ -d "$state" ] || [ "$access" = read ] || mkdir -p "$state"
  [ ! -e "$state" ] || is_ours "$state" ||
    fail "The state folder $state is a link or belongs to another user. Set stateDirectory."
  is_ours "$second_state" || second_state=$state/none
}

# systemd clears old files from /var/tmp, but none that has the sticky bit. A rollback's copies must keep their modes.
protect_state() {
  case $access:$state in write:/var/tmp/*) ;; *) return 0 ;; esac
  find "$state/saved" "$claim" \( -path "$claim/rollback" -o -path "$claim/undo" \) -prune -o \
    -type f ! -perm -1000 -exec chmod +t {} + 2>/dev/null || :
}

is_ours() {
  [ -O "$1" ] && [ ! -L "$1" ]
}

# Sets $birth to when process $1 started, so that a reused process id is not taken for a live session.
find_birth() {
  birth=''
  if [ ! -e /proc/self/stat ]; then
    birth=$(plain ps -o lstart= -p "$1") || :
    # Where ps fails, a live session must still keep its lock.
    [ -n "$birth" ] || ! kill -0 "$1" 2>/dev/null || birth=unknown
  elif read -r status 2>/dev/null <"/proc/$1/stat"; then
    set -- ${status##*) }
    [ "$1" = Z ] || birth=${20}
  fi
}

# Arguments: destination, state folder or '', owner, and `read` or `write`.
open_session() {
  uid=$(id -u) started=$(date +%s) access=$4
  resolve_destination "$1"
  choose_state "$2"
  claim=$(printf %s "$destination" | $sha256)
  claim=$state/claims/$3-${claim%"${claim#????????????????}"}
  if [ "$access" = read ] && [ ! -d "$state/work" ]; then
    # A look at a host that was never synced leaves nothing on it.
    work=$(mktemp -d "${TMPDIR:-/tmp}/groundwork-XXXXXX")
  else
    # Each session announces itself before it looks for others, so two can never both go ahead.
    work=$state/work/$$
    [ ! -e "$work" ] || remove_tree "$work"
    mkdir -p "$work"
  fi
  find_birth $$
  printf '%s\n' "$birth" >"$work/birth"
  gzip=''
  ! command -v gzip >/dev/null || gzip=gzip
  printf '%s\n' "$uid" "$started" "$gzip" "$destination" "$state" "$work"
}

# Prints "busy" and ends the session if another one works on an overlapping destination.
lock() {
  printf '%s\n' "$destination" >"$work/lock"
  for other in "$state"/work/* "$second_state"/work/*; do
    [ -d "$other" ] && [ "$other" != "$work" ] || continue
    find_birth "${other##*/}"
    IFS= read -r recorded 2>/dev/null <"$other/birth" || recorded=''
    if [ -z "$birth" ] || [ "${recorded:-$birth}" != "$birth" ]; then
      remove_tree "$other"
    elif IFS= read -r locked 2>/dev/null <"$other/lock" && overlaps "$locked"; then
      close_session
      echo busy
      mark
      exit 0
    fi
  done
  # The session before us may have created it since we looked.
  resolve_destination "$destination"
  echo "$missing"
  [ "$missing" -gt 0 ] || remove_stale_stages
  watch_runner "$1"
}

remove_stale_stages() {
  for stale in "$destination/.groundwork-$uid-"*; do
    ! is_ours "$stale" || remove_stage "$stale"
  done
}

# Prints the folder, sequence number and destination of each other claim that overlaps ours.
list_other_claims() {
  for other in "$state"/claims/* "$second_state"/claims/*; do
    [ "$other" != "$claim" ] || continue
    { read -r sequence && IFS= read -r claimed; } 2>/dev/null <"$other/head" || continue
    ! overlaps "$claimed" || printf '%s\n' "$other" "$sequence" "$claimed"
  done
}

print_manifest() {
  [ ! -e "$1/manifest" ] || cat "$1/manifest"
}

# Prints the manifest that this construct has left with the login, if it once synced without sudo.
print_manifest_of_login() {
  case ${SUDO_USER:-root} in root | *[!A-Za-z0-9._-]*) return 0 ;; esac
  eval "login_home=~$SUDO_USER"
  print_manifest "$login_home/.local/state/cdktf-groundwork/claims/${claim##*/}" 2>/dev/null || :
}
