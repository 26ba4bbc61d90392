# Changing the destination. Files are built in a stage inside it, because only there is a rename
# sure to be atomic, and only there do they inherit its group, ACL and SELinux label.

# Arguments: the stage's name, and the time that new files get.
open_stage() {
  if [ "$missing" -gt 0 ]; then
    missing_parents=$missing missing=0
    (umask 022 && mkdir -p "$destination")
    cd "$destination"
  fi
  require_writable .
  stage=$destination/$1 file_time=$2
  mkdir "$stage" "$stage/tree" "$stage/parts"
}

# Removes the destination and up to $1 - 1 folders above it, as far as they are empty.
remove_empty_parents() {
  folder=$destination count=$1
  cd /
  while [ "$count" -gt 0 ] && rmdir "$folder" 2>/dev/null; do
    folder=${folder%/*} count=$((count - 1))
  done
}

# Only ever into a private folder. BusyBox applies the umask in spite of -p, unless it runs as root.
extract() (
  umask 0
  plain tar -xpf - "$@" && cat >/dev/null
)

# Arguments: from, to, then files and links. Keeps modes and, for root, owners.
copy_files() {
  from=$1 to=$2
  shift 2
  mkdir -p "$to"
  # A pipeline has the status of its last command only.
  unread=$({ { plain tar -cf - -C "$from" "$@" || echo yes >&4; } | extract -C "$to"; } 4>&1)
  [ -z "$unread" ] || fail "Cannot copy files from $from."
}

# Arguments: the folder for the copies, then files and links.
save_files() {
  copy_files . "$@"
  find "$1" -type d -exec chmod 700 {} +
  # A power cut must not take the copy along with the original.
  find "$1" ! -type l -exec sync {} +
}

# Stops before anything is touched if a link has taken the place of a folder.
require_folders() {
  for folder; do
    [ -d "$folder" ] && [ ! -L "$folder" ] || fail "${folder#./} changed on the host during the sync. Apply again."
  done
}

require_writable() {
  for path; do
    [ -w "$path" ] || fail "Permission denied: cannot write to $destination${path#.}. Mend that, or use sudo."
  done
}

require_own() {
  for path; do
    [ "$uid" = 0 ] || [ -O "$path" ] ||
      fail "Permission denied: $destination${path#.} needs another mode or owner, but is not the login's. Mend that, or use sudo."
  done
}

# Moves staged entries into the folder $1, which is on another file system, where mv would copy in place.
move_across() {
  folder=$1 detour=$destination/$1/${stage##*/}
  shift
  printf '%s\000' "$detour" >>"$stage/detours"
  mkdir "$detour"
  mv "$@" "$detour/"
  for staged; do
    shift
    set -- "$@" "$detour/${staged##*/}"
  done
  mv -f "$@" "$destination/$folder/"
  rmdir "$detour"
}

# A signal can come between a worker's start and its noting. From here on, $! is always one to wait for.
prepare_workers() {
  : &
  workers=$!
}

# A killed session has lost its lock. While it is a zombie, that shows only once the next one has taken over.
require_session() {
  kill -0 $$
  [ -d "$work" ]
}

# Waits for all background workers, and fails if one has. Prints what they have printed.
finish_workers() {
  failed=''
  for worker in $workers; do wait "$worker" || failed=yes; done
  workers=''
  [ -z "$failed" ] || exit 1
  cat "$work"/worker?
  rm -f "$work"/worker?
}

# A folder that still holds other people's files stays.
remove_empty_folders() {
  rmdir "$@" 2>/dev/null && return
  for folder; do
    ! is_empty "$folder" || rmdir "$folder"
  done
}

is_empty() {
  [ -d "$1" ] && [ -r "$1" ] || return 1
  for name in "$1"/.[!.]* "$1"/..?* "$1"/*; do
    ! exists "$name" || return 1
  done
}

close_stage_or_fail() {
  closed=$stage
  close_stage
  [ ! -e "$closed" ] || fail "Cannot remove $closed."
}
