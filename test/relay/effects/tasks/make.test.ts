import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { useTasks } from '../../../support/tasks.ts';

const MAKEFILE = `# Recipes only touch files.
T := touch
OUT ?= out
LATE = $(NAME).late
NAME = name
SOURCES = $(wildcard src/*.ts)
include rules/*.mk
-include missing.mk
.PHONY: all first sub

all: first | order
	@$(T) all # a comment
first order:
	-$(Q)touch $@
vars: ; touch $(OUT) \${LATE}
special: OUT = own
special: vars
objects: $(SOURCES:src/%.ts=build/%.js)
build/%.js: src/%.ts
	touch $@ $(<F).seen $*
one.x two.x: %.x: %.y
	touch $<.z
%.y:
	touch $@
long:
	touch a \\
	  b
	cd src
	touch c
twice::
	touch one
twice::
	touch two
choice:
ifeq ($(MODE),fast)
	touch fast
else ifdef SLOW
	touch slow
else
	touch plain
endif
define both
	touch $(1)
	@touch $(2)
endef
canned:
	$(call both,x,y)
define rule
made-$(1):
	touch $$@
endef
$(foreach name,p q,$(eval $(call rule,$(name))))
functions:
	touch $(addsuffix .o,$(basename $(notdir a/b.c))) $(if $(NONE),no,yes) $(filter-out %.c,d.c e.h) $(shell echo hi)
sub:
	$(MAKE) -C lib inner
	touch after
loop: loop
	touch loop
export SEEN = seen
shell:
	touch $$SEEN
override FIXED = fixed
fixed:
	touch $(FIXED)
`;

const { project, touched, places, steps } = useTasks({
  Makefile: MAKEFILE,
  'rules/more.mk': '.hidden:\n\ttouch hidden\n',
  'lib/Makefile': 'OUT = lib\n.DEFAULT_GOAL := inner\nother:\n\ttouch other\ninner:\n\ttouch $(OUT)\n',
  'crlf.mk': '\uFEFFa: b\r\n\ttouch a\r\nb:\r\n\ttouch b\r\n',
  'one.mk': '.ONESHELL:\n.RECIPEPREFIX = >\na:\n> cd src\n> touch a\n',
  'system.mk':
    'X := $(shell touch parsed; uname)\nifeq ($(X),A)\nN=a\nelse ifeq ($(X),B)\nN=b\nelse\nN=c\nendif\nt:\n\ttouch $(N)\n\ttouch same\n',
  'secret.mk': 'include .env\nt:\n\ttouch a$(TOKEN)\n',
  '.env': 'TOKEN=secret\n',
  'unset.mk': 't:\n\ttouch $(DESTDIR)/bin/x $(CFLAGS)\n',
  'huge.mk': `A0 = x\n${Array.from({ length: 40 }, (_, n) => `A${n + 1} = $(A${n})$(A${n})\n`).join('')}t:\n\ttouch $(A40)\n`,
  'self.mk': 'include self.mk\nt:\n\t$(MAKE) -f self.mk\n\ttouch t\n',
});

/** The real make prints these commands without running them. */
test.for([
  '',
  'vars',
  'vars OUT=given NAME=other',
  'special',
  'objects',
  'one.x two.x',
  'twice',
  'choice',
  'choice MODE=fast',
  'choice SLOW=1',
  'canned',
  'made-q',
  'functions',
  'fixed FIXED=other',
  '-j 4 first .hidden',
  '-f crlf.mk',
])('make %s runs what the real make does', (line) => {
  const options = { cwd: project.root, env: { PATH: process.env.PATH }, encoding: 'utf8' };
  const real = execFileSync('make', ['-nr', ...line.split(' ').filter(Boolean)], options);
  const expected = real
    .replace(/#.*/g, '')
    .split(/\s+/)
    .filter((word) => word && word !== 'touch');
  expect(expected).not.toEqual([]);
  expect(touched(`make ${line}`)).toBe(expected.join(' '));
});

test.for([
  ['make long', 'a b c'],
  ['make shell', 'seen'],
  ['make loop', 'loop'],
  ['OUT=env make vars', 'env name.late'],
  ['make sub', 'lib/lib after'],
  ['make sub OUT=passed', 'lib/passed after'],
  ['make -C lib', 'lib/lib'],
  ['make -sC lib other', 'lib/other'],
  ['make -n all sub', ''],
  ['make --version', ''],
  ['make missing', ''],
  ['make -f one.mk', 'src/a'],
  ['make -f system.mk', 'parsed a same c b'],
  ['make -n -f system.mk', 'parsed'],
  ['make -f secret.mk', 'a?'],
  ['make -f unset.mk', '?/bin/x'],
  [String.raw`printf 'a:\n\ttouch typed\n' | make -f -`, 'typed'],
  [String.raw`printf 'a:\n\ttouch new\n' > Makefile && make`, 'Makefile new'],
])('%s', ([command, expected]) => {
  expect(touched(command)).toBe(expected);
});

test('a step has the line of its recipe', () => {
  expect(places('make long')).toEqual(['Makefile:26', 'Makefile:29']);
  expect(places('make sub')).toEqual(['Makefile:56 lib/Makefile:6', 'Makefile:57']);
  expect(places('make -f one.mk')).toEqual(['one.mk:5']);
});

test.for(['make -f huge.mk', 'make -f self.mk', 'make "$GOAL"'])('%s is opaque, and the call goes on', (command) => {
  expect(steps(command)[0].opaque).toBe('file');
  expect(touched(`${command}; touch next`)).toMatch(/next$/);
});
