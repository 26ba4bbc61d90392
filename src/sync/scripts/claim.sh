# The files of our claim: its manifest, its rank, and the paths and signatures for the next survey.

# Prints a file if it exists, compressed if the host has gzip.
print_packed() {
  [ ! -e "$1" ] || ${gzip:-cat} ${gzip:+-1} <"$1"
}

# Prints our manifest, packed. Of the lines that the runner has listed as known, the checksum will do.
print_unknown_lines() {
  [ -e "$claim/manifest" ] || return 0
  plain awk '
    NR == FNR { known[$0]; next }
    { checksum = substr($0, 1, 44); if (checksum in known) print checksum; else print }' \
    "$work/known" "$claim/manifest" >"$work/unknown"
  print_packed "$work/unknown"
}

print_manifest_sum() {
  [ ! -e "$claim/manifest" ] || $sha256 <"$claim/manifest"
}

# Makes files of the work folder part of our claim, each whole or not at all.
install() {
  [ -d "$claim" ] || mkdir -p "$claim"
  (cd "$work" && exec mv -f "$@" "$claim/")
}

# One share may be installed without the other, so the signatures go first.
install_paths() {
  : >"$claim/notes"
  install paths1 paths2
}

append_manifest() {
  cat "$claim/manifest" "$work/manifest" >"$work/joined"
  mv -f "$work/joined" "$claim/manifest"
}

write_head() {
  read -r sequence 2>/dev/null <"$claim/head" && [ "$sequence" = "$1" ] && return
  printf '%s\n' "$1" "$destination" >"$work/head"
  install head
}

forget_signatures() {
  : >"$work/seen1" >"$work/seen2"
  echo "$started" >"$work/notes"
}

# Makes this session's signatures the claim's. They count only once the notes name the revision $1.
install_signatures() {
  echo "$1" >>"$work/notes"
  : >"$claim/notes"
  install seen1 seen2 notes
  : >"$work/seen1" >"$work/seen2" >"$work/notes"
}
