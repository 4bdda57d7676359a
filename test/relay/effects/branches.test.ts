import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { needsNewBash } from '../../support/system.ts';
import { project, stepsOf } from './support.ts';

const reached = (command) =>
  stepsOf(command).flatMap(({ run }) => (run?.program === 'echo' ? run.args.join(' ').replaceAll('\0', '?') : []));

describe('a known condition takes the branch that bash takes', () => {
  // Bash runs these, and they only print.
  const scripts = [
    'case "$1" in test) echo t;; fresh|clean) echo f;; -*) echo o;; "") echo none;; *) echo other;; esac',
    'case "${1:-test}" in test) echo t;& fresh) echo f;; *) echo other;; esac',
    'if [ "$1" = test ]; then echo t; elif [[ $1 == f* || $2 == fresh ]]; then echo f; else echo other; fi',
    '[ $# -eq 0 ] && { echo usage; exit 1; }; test "$1" != test || exit; echo rest',
    '(( $# > 1 )) || { echo few; exit; }; echo "$2"',
    'if ! [ -z "$1" -o "$1" = test ]; then echo a; fi; [[ ! -n ${2-} ]] && echo b; true',
    'is() { [ "$1" = "$2" ] && return 0; return 1; }; if is "$1" test; then echo t; else echo n; fi',
    'f() { if [ "$1" = test ]; then return; fi; echo deep; }; f "$@"; echo after',
    'die() { echo "$1"; exit 1; }; [ "$1" = fresh ] || die no; echo fresh',
    'c=0; while [ $# -gt 0 ]; do case $1 in -c) c=1;; -o) echo "$2"; shift;; *) break;; esac; shift; done; [ $c = 1 ] && echo clean; echo "$#"',
    'c=false; while (($#)); do [[ $1 == -c ]] && c=true; shift; done; if $c; then echo clean; fi',
    'until [ -z "$1" ]; do echo "$1"; shift; done; echo end',
    'while true; do case "$1" in -*) shift;; *) break;; esac; done; echo "at $1"',
    'c=; while getopts ":co:v" o; do case $o in c) c=1;; o) echo "$OPTARG";; \\?) echo bad;; esac; done; shift $((OPTIND - 1)); [ -n "$c" ] && echo clean; echo "at $1"',
    'for a; do [ "$a" = fresh ] || continue; echo fresh; done',
    'for a in "$@"; do for b in 1 2; do [ "$a" = -c ] && continue 2; [ "$a" = test ] && break 2; echo "$a$b"; done; done; echo end',
    'do_test() { echo t; }; do_fresh() { echo f; }; c=$1; case $c in test|fresh) "do_$c" "${@:2}";; esac',
    'if [[ "$*" == *-c* ]]; then echo clean; fi; if [[ $1 =~ ^(test|lint)$ ]]; then echo t; fi',
    'main() { local c="${1:-help}"; shift || true; [[ $c = help ]] && echo help; echo "$#"; }; [[ ${BASH_SOURCE[0]} == "$0" ]] && main "$@"',
    '(exit 1); echo a; x=$(exit); echo b; exec echo c; echo d',
  ];
  const calls = ['', 'test', 'fresh', 'x fresh', '-c test', '-o out -c fresh', '-vco out -x -- test'];
  test.for(scripts)('%s', (script, context) => {
    if (script.includes(';&')) needsNewBash(context);
    project.write('dev.sh', script);
    const input = calls.map((args) => `bash dev.sh ${args}; echo ==`).join('\n');
    const printed = execFileSync('bash', ['--norc'], { input, cwd: project.root, env: { PATH: process.env.PATH } });
    expect(reached(input)).toEqual(String(printed).split('\n').slice(0, -1));
  });
});

describe('a condition that could go either way hides nothing', () => {
  test.each([
    'if [ -n "$CI" ]; then echo hit; fi',
    '[ "${MODE:-dev}" = prod ] && echo hit',
    'm=${MODE:-dev}; f() { case $1 in prod) echo hit;; esac; }; f "$m"',
    '[ -f lock ] && exit; echo hit',
    'tool && exit; echo hit',
    'tool && true || echo hit',
    'm=a; tool && m=b; [ $m = a ] && echo hit',
    'm=$(tool || echo a); [ "$m" = a ] && echo hit',
    'm=0; while tool; do [ $m = 1 ] && echo hit; m=1; done',
    'm=0; for f in $(tool); do [ $m = 1 ] && echo hit; m=1; done',
    'm=0; while tool; do m=1; done; [ $m = 0 ] && echo hit',
    'while tool; do exit; done; echo hit',
    'for f in $LIST; do exit; done; echo hit',
    'n=0; while [ $n -lt 3 ]; do n=$((n + 1)); [ $n = 3 ] && echo hit; done',
    'n=0; ((n++)); [ $n = 1 ] && echo hit',
    'n=0; let n+=1; [ $n = 1 ] && echo hit',
    'm=a; read m; [ "$m" = b ] && echo hit',
    'm=a; source missing.sh; [ $m = b ] && echo hit',
    'm=a; eval "$(tool)"; [ $m = b ] && echo hit',
    'm=a; declare -n r=m; r=b; [ $m = b ] && echo hit',
    'l=(a b); l[0]=c; [ "${l[0]}" = c ] && echo hit',
    'set -- $ARGS; [ "$2" = b ] && echo hit',
    'set -- $ARGS; while [ $# -gt 0 ]; do case $1 in -c) echo hit;; esac; shift; done',
    'select m in a b; do case $m in a) break;; b) echo hit;; esac; done',
    'shopt -s nocasematch; case A in a) echo hit;; esac',
    'exit() { :; }; exit; echo hit',
    './exit; ./true || echo hit',
    'return; break; echo hit',
    'exit | tool; exit & sh -c exit; echo hit',
    'true > /no/file || echo hit',
    "trap 'echo hit' EXIT; exit",
    'a=0 b=0 c=0; t && : || a=1; t || b=1; t || c=1; [ $a$b$c = 101 ] && echo hit',
  ])('%s', (command) => {
    expect(reached(command)).toContain('hit');
  });
});
