# Filling the stage, with what the runner sends and with what the host already has.
# Old files may have changed, so a failure to read them is no error: the runner checks every result.

# The receive functions run in every stream of an upload. They write to $into, and take a payload's arguments.
receive_archive() {
  payload "$1" "$2" | extract -o -C "$into"
}

# The offset comes first.
receive_range() {
  { move_to seek "$1"; payload "$2" "$3"; } 1<>"$into"
}

# Without -P, GNU tar first writes a placeholder for each link that leads out of its folder.
receive_links() {
  mkdir -p "$into"
  payload "$1" "$2" | {
    LC_ALL=C TAR_OPTIONS='--no-unquote -P' tar -xof - -C "$into" 2>/dev/null || :
    cat >/dev/null
  }
}

# Copies what the received links lead to into the tree of the stage $1.
copy_through_links() {
  { ln -s "$PWD" "$work/links/here" && cp -RL "$work/links/tree" "$1/"; } 2>/dev/null || :
}

# Arguments: file, block size, first block, count.
print_blocks() {
  dd if="$1" ibs="$2" obs=262144 skip="$3" count="$4" conv=notrunc
}

# Arguments: file, offset, length.
print_range() {
  { move_to skip "$2" && take "$3"; } <"$1"
}

# Sets the position of the input (skip) or the output (seek).
move_to() {
  dd bs=1 "$1=$2" count=0 conv=notrunc 2>/dev/null
}

# Arguments: a folder, then files in it. On processors with instructions for SHA-256, openssl is several
# times as fast as sha256sum.
print_hashes() (
  cd "$1"
  shift
  # The copy of a pipe or a device would never end.
  for file; do [ -f "$file" ] || [ ! -e "$file" ] || rm -rf "$file"; done
  { openssl dgst -sha256 -r "$@" || plain $sha256 "$@" || :; } 2>/dev/null
)

# Prints the hash of the file $2 under the name $1.
print_hash_as() {
  sum=$($sha256 2>/dev/null <"$2") || :
  echo "${sum%% *}  $1"
}

# Prints the block sums of the contents that the runner has listed.
print_block_sums() {
  [ ! -e "$claim/blocks" ] || plain awk 'NR == FNR { asked[$0]; next } substr($0, 1, 44) in asked' \
    "$work/contents" "$claim/blocks"
}

# If the block sums take more than $1 bytes, keeps only the latest of each content that the manifest names.
prune_block_sums() {
  [ -d "$claim" ] || mkdir -p "$claim"
  [ -e "$claim/blocks" ] && [ -e "$claim/manifest" ] && [ $(($(wc -c <"$claim/blocks"))) -gt "$1" ] || return 0
  plain awk -F '"' '
    FNR == 1 { pass++ }
    pass == 1 { latest[substr($0, 1, 44)] = FNR }
    pass == 2 { for (at = 2; at < NF; at++) if ($at in latest) kept[latest[$at]] }
    pass == 3 && FNR in kept' "$claim/blocks" "$claim/manifest" "$claim/blocks" >"$work/blocks"
  install blocks
}

# Recent GNU cp replaces a file by linking the new one beside it and renaming that link.
can_link_into_place() {
  version=$(plain cp --version 2>/dev/null) || return 1
  case ${version#'cp (GNU coreutils) '} in 8.3[0-9]* | 9.* | [1-9][0-9].*) ;; *) return 1 ;; esac
  : >"$stage/parts/probe"
  ln -f "$stage/parts/probe" "$stage/parts/link" 2>/dev/null
}

# Moves staged files to their places in any number of folders.
link_into_place() {
  require_session
  : >"$stage/linking"
  cp -lf --parents "$@" "$destination/"
  rm -f "$@" "$stage/linking"
}

# A cp that was killed between the two steps leaves its link. We know it by its twin in the stage $1.
remove_stray_links() {
  find "${1%/*}" -xdev -type f -links 2 -name 'Cu??????' -exec sh -c '
    [ -z "$(find "$1/tree" -samefile "$2" ! -name "${2##*/}")" ] || rm -f "$2"' sh "$1" {} \; 2>/dev/null || :
}
