#!@BASH@ -p
# Holdgate's hook: holdgate-hook [AGENT [EVENT [CALL_ID]]], with the event on stdin. `holdgate install` writes this file.
# It asks the resident relay, and failing that runs the same pipeline in a process of its own.
# It must run on bash 3.2, and start no program on the usual path.
set +o posix # With POSIXLY_CORRECT set, an older bash could not read the rest of this file.
unset home node cli agent wired_for call_id event more answer reached sent IFS TMOUT
home=@HOME@
node=@NODE@
cli=@CLI@
@EXPORTS@
agent=${1:-@DEFAULT@} wired_for=$2 call_id=${3:-$$-$RANDOM-$RANDOM-$RANDOM}
caller_locale=${LC_ALL-}
LC_ALL=C # Lengths are in bytes.
trap '' PIPE
# With -N, bash 5 reads a known number of bytes in one system call. With -n, any bash reads up to that many of a line.
if ((BASH_VERSINFO >= 5)); then up_to=-N; else up_to=-n; fi

# `more` says that the rest of a long event is still on stdin. Before bash 5, `read` takes a byte at a time.
if ((BASH_VERSINFO >= 5)); then read -r -N 32768 event; else IFS= read -r -d '' -n 4096 event; fi && more=1

# Bash copies a megabyte more slowly than Node starts, so the rest goes round it. Each `tail` holds all of it in
# memory: one for the relay, which may freeze, and one that stands in for stdin in case the relay fails.
stream_rest() {
  local PATH=/usr/bin:/bin:$PATH
  # Without the exec, a blocked writer would keep a copy of the hook's stderr, and the agent would wait for that.
  exec < <(tee >(exec sh -c 'tail -c @STREAMED@ && printf "\4"' >&3) | tail -c @STREAMED@)
}

# A project's hooks are shell lines, and the user's are not.
is_wired_by_project() {
  local folder=${CLAUDE_PROJECT_DIR:-$PWD}/ file
  while [[ $folder == */* ]]; do
    folder=${folder%/*}
    for file in "$folder"/.claude/settings{,.local}.json; do
      [[ -f $file && $(<"$file") == *'|| exec '*/bin/holdgate-hook* ]] && return
    done
  done
  return 1
}

# Claude Code puts its shell prefix, a program with any options, before a hook that is a shell line.
prefix_prints() {
  [[ -n $CLAUDE_CODE_SHELL_PREFIX ]] && is_wired_by_project || return
  local program=${CLAUDE_CODE_SHELL_PREFIX% -*}
  [[ $("$program" ${CLAUDE_CODE_SHELL_PREFIX#"$program"} true </dev/null 2>/dev/null) == *[![:space:]]* ]]
}

# Prints the answer and exits. A shell's startup file may have printed first, which voids the JSON, so a refusal also
# ends with status 2 and its reason on stderr. Some agents never need that, or only with certain variables set.
give_answer() {
  printf '%s\n' "$answer"
  if [[ $answer != *'ecision":"'[bd]* ]]; then
    # No status means "ask", so a question that would be lost becomes a refusal.
    [[ $answer == *'ecision":"ask"'* ]] && prefix_prints || exit 0
    echo 'Refused, since Holdgate cannot ask the user while CLAUDE_CODE_SHELL_PREFIX prints to stdout. It would have asked:' >&2
  fi
  case $agent in @EXEMPT@ esac
  local reason='"(permissionDecisionReason|reason)":"(([^"\]|\\.)*)"' quote='"'
  [[ $answer =~ $reason ]] && printf '%b\n' "${BASH_REMATCH[2]//\\$quote/$quote}" >&2
  exit 2
}

# Talks on descriptor 3. The event is sent only once the listener has shown the relay's secret.
ask_relay() {
  local line format length
  reached=1
  set -- "agent=$agent" "wired_for=$wired_for" "call_id=$call_id" "cwd=$PWD" @VARIABLES@
  line="$* "
  length=$((${#line} + ${#event}))
  if [[ -n $more ]]; then
    [[ -e /dev/fd/0 ]] || return
    length=@OPEN@
  fi
  # Bash would send each line as a packet, unless the lines are in an argument that follows other output.
  printf -v line '/hook HTTP/1.1\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %s\r\n\r\n' \
    "$token" "$length"
  printf 'POST %s' "$line" >&3
  read -r -t 1 -u 3 "$up_to" $((${#proof} + 17)) line && [[ $line == "HTTP/1.1 100 $proof"$'\r'* ]] || return
  sent=1

  # One printf, so that the fields (each ended by a NUL) and a short event leave in one packet.
  printf -v format '%.0s%%s\\0' "$@"
  printf "$format%s" "$@" "$event" >&3
  [[ -z $more ]] || stream_rest

  # A relay at work sends interim answers, so two silent seconds mean that it has stopped.
  read -r -t 2 -u 3 "$up_to" 19 line || return
  if [[ $line != $'HTTP/1.1 200 OK\r\n\r\n' ]]; then
    while [[ $line != 'HTTP/1.1 '[2-5]* ]]; do read -r -t 2 -u 3 line || return; done
    [[ $line == 'HTTP/1.1 200 '* ]] || return
    while read -r -t 2 -u 3 line && [[ $line != $'\r' ]]; do :; done
  fi
  IFS= read -r -t 2 -u 3 answer
}

# Gets the answer of the relay that the file names. One in another container sees other files, and is passed over.
ask_address() {
  local port token proof mount own_mount
  { read -r _ port token proof && read -r mount _; } <"$1"
  [[ -n $proof && -z $sent ]] || return
  if [[ $mount == [0-9]* ]]; then
    # The kernel describes only as many mounts as it takes to fill the read.
    read -r "$up_to" 12 own_mount </proc/self/mountinfo
    [[ $own_mount == "$mount "* ]] || return
  fi
  ask_relay 3<>"/dev/tcp/127.0.0.1/$port"
}

ask_address "$home/relay.address" 2>/dev/null && give_answer

ask_other_addresses() {
  for file in "$home"/relays/*.address; do ask_address "$file" && return; done
  return 1
}

ask_other_addresses 2>/dev/null && give_answer

# Of many hooks that find no relay, the one that leaves this mark goes on to start it, and the others wait for that.
awaited=$home/relay.awaited
if [[ -z $reached && -z $HOLDGATE_NO_RELAY ]]; then
  set -C
  if ! true 2>/dev/null >"$awaited"; then
    for ((tries = 0; tries < 30; tries++)); do
      [[ -e $awaited ]] && PATH=/usr/bin:/bin:$PATH sleep 0.1 2>/dev/null || break
    done
    { ask_address "$home/relay.address" || ask_other_addresses; } 2>/dev/null && give_answer
  fi
  set +C
fi

@SHIELD@

# Of an event past the limit, only enough is kept to show that it is.
[[ -z $more ]] || event=$event$(PATH=/usr/bin:/bin:$PATH && head -c @STREAMED@ && exec cat >/dev/null)

# This file exists while the package is missing, so that only the first hooks wait for it to return.
gone=$home/package.gone

# Exits with the answer, if the given command has one. Node will not start with a proxy whose address it cannot read,
# and a hook uses no network, so that setting is only handed on for the relay.
ask_process() {
  answer=$(printf '%s' "$event" | LC_ALL=$caller_locale HOLDGATE_HOME=$home \
    HOLDGATE_RELAY_USES_PROXY=$NODE_USE_ENV_PROXY NODE_USE_ENV_PROXY= \
    "$@" hook --agent "$agent" --event "$wired_for" --call-id "$call_id")
  case $? in
    0)
      if [[ $answer == '{'*'}' ]]; then
        [[ ! -e $gone ]] || PATH=/usr/bin:/bin:$PATH rm -f "$gone"
        give_answer
      fi
      ;;
    69 | 126 | 127) return ;; # This Node does not suit, or cannot be run.
  esac
  crashed=1
}

# A larger young generation saves so short a process from collecting garbage.
ask_node() {
  [[ -x $1 && -f $2 && -z $crashed ]] && ask_process "$1" --min-semi-space-size=16 "$2"
}

ask_any() {
  crashed=
  ask_node "$node" "$cli"

  # Node and the package may each have moved since the install.
  on_path=$(type -P holdgate)
  for script in "$cli" "$on_path"; do
    for runtime in "$node" "$(type -P node)" /opt/homebrew/bin/node /usr/local/bin/node /usr/bin/node; do
      ask_node "$runtime" "$script"
    done
  done
  # Version managers put a shim on PATH, which is no script for Node.
  [[ -n $on_path ]] && ask_process "$on_path"
}

SECONDS=0
ask_any
# No relay is coming.
[[ ! -e $awaited ]] || PATH=/usr/bin:/bin:$PATH rm -f "$awaited" 2>/dev/null

# An upgrade takes the package or Node away for a moment, and brings it back a file at a time.
if [[ ! -e $gone && -w $home ]]; then
  while ((SECONDS < 10)) && [[ ! -e $gone ]] && PATH=/usr/bin:/bin:$PATH sleep 0.2; do ask_any; done
  true >"$gone"
fi

if [[ -n $crashed && $wired_for =~ ^(@GATES@)?$ ]]; then
  for file in "$home"/*.on-error; do
    if [[ -f $file && $(<"$file") != allow ]]; then
      echo 'Refused by Holdgate: it failed while checking this call. The user can run `holdgate doctor`.' >&2
      exit 2
    fi
  done
fi
# A package that was removed must not lock the agent out, and must not go unnoticed either.
echo '{"systemMessage":"Holdgate cannot run, so no rules are enforced. Reinstall it with @SUITABLE@, and run `holdgate install`, or remove its hooks from the settings."}'
