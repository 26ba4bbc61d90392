# Releases. The destination holds `releases/ID` for each, the link `current`, and `shared`. Our own records
# are in `releases/.groundwork`: the file `list`, and under each id the signatures that its files began with.
# A session works in the live release, since that is what the manifest describes.

# Prints what `current` is (none, other or release), the id of the live release, the note of an unconfirmed
# switch, and the list. NULs part them.
open_releases() {
  records=$destination/releases/.groundwork current=$destination/current
  mkdir -p "$work/no-release"
  if [ -L "$current" ] && [ -d "$current" ] && cd -P "$current" && [ "${PWD%/*}" = "$destination/releases" ]; then
    printf 'release\000%s\000' "${PWD##*/}"
  else
    cd "$work/no-release"
    if [ -e "$current" ] || [ -L "$destination/releases" ]; then printf other; else printf none; fi
    printf '\000\000'
  fi
  [ ! -e "$claim/rollback/release" ] || cat "$claim/rollback/release"
  printf '\000'
  if [ -d "$records" ] && [ ! -x "$records" ]; then
    printf closed
  elif [ -e "$records/list" ]; then
    cat "$records/list"
  fi
}

# Comes before the survey. Prints nothing unless this claim has used releases before.
resume_releases() {
  [ ! -e "$claim/releases" ] || [ ! -e "$claim/manifest" ] || open_releases
}

# Each prints a dot for every argument that exists.
tally_in_destination() {
  for path; do [ ! -e "$destination/$path" ] || printf .; done
}

tally_in_live_release() {
  [ -L "$destination/current" ] && [ -d "$destination/releases" ] || return 0
  for path; do [ ! -e "$destination/current/$path" ] || printf .; done
}

start_using_releases() {
  mkdir -p "$claim"
  : >"$claim/releases"
}

# The gate drops this note once the switch has passed its check, or has been undone.
note_previous_release() {
  mkdir -p "$claim/rollback"
  printf '%s' "previous $1" >"$work/release"
  mv -f "$work/release" "$claim/rollback/"
}

# Where hooks run. Before the first release and after its rollback, there is none.
live_folder() {
  if [ -d "$destination/current" ]; then printf %s "$destination/current"; else printf %s "$destination"; fi
}

make_release_folders() {
  [ -d "$destination/releases" ] || (umask 022 && mkdir "$destination/releases")
  [ -d "$records" ] || mkdir "$records"
}

# Whoever may enter the folder can read the list, also after a sync under sudo has written it.
install_release_list() {
  make_release_folders
  cat "$work/list" >"$records/list.new"
  chmod 644 "$records/list.new"
  mv -f "$records/list.new" "$records/list"
}

# Points `current` at the release $1 in one rename, or removes it if $1 is empty. Given the link itself
# as its target, mv would move the new link into the release.
switch_release() {
  rm -f "$records/current"
  if [ -z "$1" ]; then
    rm -f "$destination/current"
  else
    [ -d "$destination/releases/$1" ] || fail "The release $1 is no longer on the host. Apply again."
    (umask 022 && ln -s "releases/$1" "$records/current")
    mv -f "$records/current" "$destination/"
  fi
}

# Prints the names in the live release, each ended by a NUL, unless there are just the $1 that the runner
# knows of. A foreign folder may be closed. What else could be overlooked fails in seal_release.
print_names_unless() {
  find . -mindepth 1 -print0 >"$work/names" 2>/dev/null || :
  [ "$(plain tr -cd '\000' <"$work/names" | wc -c)" -eq "$1" ] || cat "$work/names"
}

# Prints, each ended by a NUL, the arguments that are not in the shared folder. It may hold links to other disks.
print_missing_shared() {
  for path; do
    [ ! -e "$destination/shared/$path" ] && [ ! -L "$destination/shared/$path" ] || continue
    above=$destination/shared/$path
    until [ -d "$above" ] || [ -z "$above" ]; do above=${above%/*}; done
    [ -x "$above/" ] || fail "Permission denied: cannot enter $above. Mend that, or use sudo."
    printf '%s\000' "${path#./}"
  done
}

print_links_into_shared() {
  for path; do
    [ -L "$path" ] || continue
    target=$(readlink "$path")
    case $target in */shared/*) printf '%s\000' "${path#./}" ;; esac
  done
}

require_missing_shared() {
  for path; do
    [ ! -e "$destination/shared/$path" ] && [ ! -L "$destination/shared/$path" ] ||
      fail "shared/${path#./} appeared on the host during the sync. Apply again."
  done
}

signatures_below() (
  cd "$1" && plain find . -mindepth 1 -exec stat "$signature_option" "$signature" {} +
)

# Passes on the signatures from its input that are (same) or are not (other) in the files that follow.
# The second argument says whether `permissions` count, or only `content`. The time of a file's last status
# change never does, since each hard link that comes or goes sets it.
select_signatures() {
  selection=$1 compared=$2
  shift 2
  plain awk -v selection="$selection" -v compared="$compared" '
    !/^\/\// { if (selected) print; next }
    {
      key = (/^\/\/4/ ? "" : $2 " " $6) substr($0, index($0, "|"))
      if (compared == "permissions") key = $1 " " $3 " " $4 " " $8 " " key
    }
    !is_input { known[key]; next }
    { selected = (key in known) == (selection == "same"); if (selected) print }' "$@" is_input=1 -
}

# Takes the signatures of the staged release. It must have $1 entries, and but for $2 new files, each file
# must be one that this session has checked in the live release.
seal_release() {
  chmod 755 "$stage/tree"
  signatures_below "$stage/tree" >"$stage/signatures"
  select_signatures other permissions "$work/seen1" "$work/seen2" "$work/notes" <"$stage/signatures" >"$work/new"
  [ "$(count_lines '^//' "$stage/signatures") $(count_lines '^//8' "$work/new")" = "$1 $2" ] ||
    fail 'The live release changed on the host during the sync. Apply again.'
}

count_lines() {
  plain awk -v pattern="$1" '$0 ~ pattern { count++ } END { print count + 0 }' "$2"
}

install_release() {
  chmod 644 "$stage/signatures"
  mv "$stage/signatures" "$records/$1"
  mv "$stage/tree" "$destination/releases/$1"
}

# Notes for the next survey the signatures of those files of the release $1 that are as they began.
renew_signatures() {
  [ -e "$records/$1" ] || return 0
  cd "$destination/releases/$1"
  prepare_workers
  for share in 1 2; do
    signatures_of_list <"$claim/paths$share" 3<&- |
      select_signatures same permissions "$records/$1" >"$work/seen$share" 3<&- &
    workers="$workers $!"
  done
  : >"$work/worker0"
  finish_workers
  install seen1 seen2
}

# Prints the signatures of what was added to the release $1 or edited there, and "//closed" if that may
# not be all. It uses no scratch file, which a full disk could cut short.
print_foreign_in_release() {
  [ -d "$destination/releases/$1" ] && [ ! -L "$destination/releases/$1" ] || return 0
  began=$records/$1
  [ -e "$began" ] || began=/dev/null
  { signatures_below "$destination/releases/$1" 2>/dev/null || printf '\n//closed\n'; } |
    select_signatures other content "$began"
}

print_unreadable() {
  for path; do
    [ -L "$path" ] || [ -r "$path" ] || printf '%s\n' "$path"
  done
}

# Prints "partly" if something of another user's is left.
remove_release() {
  remove_tree "$destination/releases/$1"
  rm -f "$records/$1"
  [ ! -e "$destination/releases/$1" ] || echo partly
}
