# Looking at the destination. A file whose signature is still one that the last sync has noted is unchanged,
# and need not be read. The claim's paths come in shares 1 and 2, for two processes. A session notes its
# survey of each in `seen1` and `seen2`, and in `notes` its starting time, later signatures, and the revision.

# A signature starts with two slashes, which no path holds, so a newline in a name is harmless.
if [ -e /proc/self/stat ] || stat -c %i / >/dev/null 2>&1; then
  signature_option=-c signature='//%f %s %u %g %d %Y %Z %i %z|%n'
else
  signature_option=-f signature='//%Xp %z %u %g %d %m %c %i %Fc|%N'
fi
if command -v sha256sum >/dev/null; then sha256=sha256sum; else sha256='shasum -a 256'; fi

# Prints the signature of each path that exists. It fails rather than leave out one that may exist.
signatures() {
  if listing=$(plain stat "$signature_option" "$signature" "$@" 2>/dev/null && echo .); then
    printf '%s' "${listing%.}"
    return
  fi
  present=''
  for path; do
    if exists "$path"; then present=yes; else require_searchable "${path%/*}"; fi
  done
  [ -z "$present" ] || select_paths exists "$@" | plain xargs -0 stat "$signature_option" "$signature"
}

exists() {
  [ -e "$1" ] || [ -L "$1" ]
}

# Behind a folder that we may not enter, files only seem to be missing.
require_searchable() {
  [ ! -d "$1" ] || [ -x "$1" ] || [ -L "$1" ] || fail "Permission denied: cannot enter ${1#./}. Mend that, or use sudo."
}

# Prints those of the paths that pass the test $1, for `xargs -0`.
select_paths() {
  condition=$1
  shift
  for path; do
    ! "$condition" "$path" || printf '%s\000' "$path"
  done
}

# Only for the survey, where a missing signature leads to a closer look.
signatures_of_list() {
  plain xargs -0 stat "$signature_option" "$signature" 2>/dev/null || :
}

# Prints the signatures of folders and changed files in share $1, then the revision and a count.
# This survey and the last mostly run in step, so only the lines that differ have to be remembered.
survey_share() {
  signatures_of_list <"$claim/paths$1" | CLAIM=$claim NOW=$work/seen$1 plain awk -v share="$1" '
    BEGIN {
      seen = ENVIRON["CLAIM"] "/seen" share; notes = ENVIRON["CLAIM"] "/notes"; now = ENVIRON["NOW"]
      getline noted_at <notes
    }
    {
      print >now
      if ((getline old <seen) <= 0) old = ""; else if (old != $0) elsewhere[old]
    }
    # The rest of a name that holds a newline.
    !/^\/\// { if (suspect) rest[suspects] = rest[suspects] "\n" $0; next }
    {
      count++
      # Where the clock counts whole seconds, a recent signature would survive another edit.
      distrusted = /^\/\/4/ || index($0, ".000000000") && $7 >= noted_at - 2
      suspect = distrusted || old != $0
      if (suspect) { lines[++suspects] = $0; shown[suspects] = distrusted }
    }
    END {
      while ((getline old <seen) > 0) elsewhere[old]
      while ((getline old <notes) > 0) { elsewhere[old]; revision = old }
      for (at = 1; at <= suspects; at++) if (shown[at] || !(lines[at] in elsewhere)) print lines[at] rest[at]
      print "//=", revision, count + 0
    }'
}

# In the background, so that the manifest travels meanwhile.
start_survey() {
  echo "$started" >"$work/notes"
  surveyors=''
  for share in 1 2; do
    : >"$work/seen$share" >"$work/survey$share"
    [ "$missing" -eq 0 ] && [ -s "$claim/notes" ] && [ -s "$claim/paths$share" ] || continue
    survey_share $share >"$work/survey$share" 3<&- &
    surveyors="$surveyors $!"
  done
}

finish_survey() {
  for surveyor in $surveyors; do wait "$surveyor"; done
  cat "$work/survey1" "$work/survey2"
}

# Prints the destination's signature, then the system's mounts.
print_mounts() {
  signatures .
  cat /proc/self/mounts 2>/dev/null || :
}

# Prints "empty" if a first sync has nothing to look at.
note_emptiness() {
  [ -e "$claim/manifest" ] || { [ "$missing" -eq 0 ] && ! holds_only_the_stage; } || was_empty=empty
  echo "$was_empty"
}

holds_only_the_stage() {
  [ -r . ] || return 1
  for name in .[!.]* ..?* *; do
    [ "$destination/$name" = "$stage" ] || ! exists "$name" || return 1
  done
}
