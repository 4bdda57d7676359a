import { expect, test } from 'vitest';
import { useTasks } from '../../../support/tasks.ts';

const JUSTFILE = `set positional-arguments
import 'more.just'
mod web
alias b := build
out := "dist" / "app"
mode := if env("CI", "") == "" { "local" } else { \`touch never\` }
export SEEN := 'seen'

# The first recipe is the default.
all: (build "x") && after
    @touch all

[group('make')]
build target="default": before
    touch {{out}}.{{ target }}

    touch {{mode}}
before:
    -touch before
after:
    touch $SEEN
many *files:
    touch {{files}} "$1.first"
[no-cd]
here:
    touch here
[windows]
system:
    touch windows
[unix]
system:
    touch unix
script:
    #!/usr/bin/env bash
    cd src
    touch script
python:
    #!/usr/bin/env python3
    open("python", "w")
`;

const TASKFILE = `version: '3'
vars:
  OUT: dist
  WHO: { sh: echo who }
includes:
  lib: { taskfile: ./lib, dir: ./lib }
tasks:
  default: touch default
  build:
    aliases: [b]
    deps: [first]
    cmds:
      - touch {{.OUT}} {{.NONE | default "fallback"}}
      - task: named
        vars: { NAME: given }
      - |
        cd src
        touch {{.WHO}}
      - defer: touch last
  first: [touch first]
  named:
    dir: src
    env: { E: env }
    cmd: touch {{.NAME}} $E
  args:
    cmds:
      - touch {{.CLI_ARGS}} {{if .FAST}}fast{{else}}slow{{end}}
      - { cmd: touch windows, platforms: [windows] }
      - { for: [a, b], cmd: 'touch {{.ITEM}}' }
`;

const MISE = `[vars]
out = "dist"
[tasks]
short = "touch short"
[tasks.build]
alias = "b"
depends = ["lint:*"]
run = ["touch {{vars.out}}", "touch $E"]
env = { E = "env" }
[tasks."lint:js"]
dir = "src"
run = """
true
touch js
"""
`;

const scripts = { 'lint:js': 'touch js', 'lint:css': 'touch css', 'lint:css:fix': 'touch fix', root: 'touch root' };

const { touched, places } = useTasks({
  justfile: JUSTFILE,
  'more.just': 'imported:\r\n  touch imported\r\n',
  'web/mod.just': 'serve:\n  touch served\n',
  'Taskfile.yml': TASKFILE,
  'lib/Taskfile.yml': 'tasks:\n  pack:\n    cmds: [touch packed, { task: ":first" }]\n',
  'mise.toml': MISE,
  '.mise/tasks/db/seed.sh': '#!/bin/sh\n#MISE depends=["short"]\ntouch "$1"\n',
  'package.json': JSON.stringify({ workspaces: ['apps/*'], scripts }),
  'apps/a/package.json': JSON.stringify({ name: 'a', scripts: { build: 'touch built', test: 'touch tested' } }),
  'apps/b/package.json': JSON.stringify({ name: 'b', dependencies: { a: '*' }, scripts: { build: 'touch built' } }),
  'turbo.json': JSON.stringify({ tasks: { build: { dependsOn: ['^build'] }, test: { dependsOn: ['//#root'] } } }),
  'deno.jsonc': '{\n// Tasks\n"tasks": {\n"a": "touch a",\n"b": { "command": "touch b", "dependencies": ["a"] },\n}}',
  '.git/config':
    '[alias]\n\tt = "!touch \\"top\\"" # comment\n\tstatus = !touch no\n\tdescribe = !touch no\n[include]\npath = ../shared.gitconfig\n',
  'shared.gitconfig': '[Alias]\r\n  Inc = "!f() { touch \\"$1\\"; }; f"\r\n  chain = inc\r\n  self = self\r\n',
  '../.gitconfig':
    '[alias]\nt = !touch hidden\nmine = mv a\n[includeIf "gitdir:~/project/"]\npath = yes\n[includeIf "gitdir:~/other/"]\npath = no\n',
  '../yes': '[alias] yes = !touch yes\n',
  '../no': '[alias] no = !touch no\n',
});

test.for([
  ['just', 'before dist/app.x local all seen'],
  ['just b', 'before dist/app.default local'],
  ['just out=o build y before after', 'before o.y local seen'],
  ['just --set mode m --no-deps build', 'dist/app.default m'],
  ['just many a b', 'a b a.first'],
  ['cd src && just here before', 'src/here before'],
  ['just system imported', 'unix imported'],
  ['just web serve', 'web/served'],
  ['just web::serve', 'web/served'],
  ['just script', 'src/script'],
  ['just python', 'python'],
  ['just -f more.just -d src', 'src/imported'],
  ['just --list; just -n build; just --show build', ''],
  ['task', 'default'],
  ['task b OUT=o', 'first o fallback src/given src/env src/who last'],
  ['task args -- x', 'x slow a b'],
  ['FAST=1 task args', 'fast a b'],
  ['task lib:pack', 'lib/packed first'],
  ['task --list; task --dry build', ''],
  ['mise run b x', 'src/js dist env x'],
  ['mise short ::: lint:js', 'short src/js'],
  ['mise run db:seed x', 'short x'],
  ['mise install; mise tasks ls; mise run -n short', ''],
  ['mise exec -- touch x', 'x'],
  ['npx run-s "lint:*"', 'js css'],
  ['npm-run-all -p "lint:**" -s "root -- x"', 'js css fix root x'],
  ['concurrently -n a,b "npm:lint:*(!fix)" "touch x"', 'js css x'],
  ['turbo run build --filter=b', 'apps/a/built apps/b/built'],
  ['pnpm turbo test', 'root apps/a/tested'],
  ['turbo build --dry', ''],
  ['lerna run build --scope b', 'apps/b/built'],
  ['nx run a:test', 'apps/a/tested'],
  ['nx run-many -t build', 'apps/a/built apps/b/built'],
  ['deno task b x', 'a b x'],
  ['deno task root', 'root'],
  ['git -C src t', 'top'],
  ['git status; git describe; git self; git no', ''],
  ['git INC x; git chain y; git yes', 'x y yes'],
  ['git mine b', 'b'],
  ['git -c alias.t="!touch c" t', 'c'],
  ['V="!touch v" git --config-env=alias.v=V v', 'v'],
  ['GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=alias.e GIT_CONFIG_VALUE_0="!touch e" git e', 'e'],
  ['git config --global alias.n "!touch n" && git n', 'n'],
  ['git config set alias.t "!touch n"; git t', 'n'],
  ['git config --unset alias.t; git config --get alias.inc x; git inc y', 'y'],
])('%s', ([command, expected]) => {
  expect(touched(command)).toBe(expected);
});

test.for([
  ['just build', ['justfile:19', 'justfile:15', 'justfile:17']],
  ['just script', ['justfile:36']],
  ['task build', [20, 13, 24, 18, 19].map((line) => `Taskfile.yml:${line}`)],
  ['mise run build', ['mise.toml:14', 'mise.toml:8', 'mise.toml:8']],
  ['deno task a', ['deno.jsonc:4']],
  ['git chain x', ['shared.gitconfig:3 shared.gitconfig:2']],
])('the steps of %s have their lines', ([command, expected]) => {
  expect(places(command)).toEqual(expected);
});
