import type { Programs } from './row.ts';

const transferOptions = `-f|--force -i|--interactive -v|--verbose -n|--no-clobber -S|--suffix= -b --backup=?
  --update=? -t|--target-directory=into -T|--no-target-directory`;
const keeps = '-n -i -b --backup --update=none';

/** Programs that make, move, remove and list files. */
export const files: Programs = {
  'rm grm': {
    abbreviates: true,
    options:
      '-r|-R|--recursive -f|--force -d|--dir -v|--verbose -i -I --interactive=? --no-preserve-root --one-file-system',
    operands: 'delete...',
    recursive: '-r',
  },
  unlink: { operands: 'delete' },
  'rimraf del-cli': {
    options: '--dry-run',
    operands: 'delete...',
    recursive: true,
    dryRun: '--dry-run',
    special: 'rimraf',
  },
  'trash trash-put': { operands: 'delete...', recursive: true },
  'shred srm': {
    options: '-n|--iterations= -s|--size= -u|--remove=? -r --random-source=',
    operands: 'write...',
    when: [{ has: '-r', operands: 'delete...', recursive: true }],
  },
  rmdir: { options: '-p|--parents', operands: 'rmdir...' },
  mkdir: { options: '-p|--parents -m|--mode=', operands: 'mkdir...' },
  'cp gcp': {
    abbreviates: true,
    options: `${transferOptions} -r|-R|--recursive -a|--archive -s|--symbolic-link -l|--link --preserve=? --reflink=?`,
    operands: 'copy... target',
    keeps,
    recursive: '-r -a',
    when: [{ has: '-t', operands: 'copy...' }],
  },
  'mv gmv': {
    abbreviates: true,
    options: transferOptions,
    operands: 'move... target',
    keeps,
    when: [{ has: '-t', operands: 'move...' }],
  },
  'ln link': {
    abbreviates: true,
    options: `${transferOptions} -s|--symbolic -n|-h|--no-dereference -r|--relative`,
    operands: 'link... target',
    otherwise: '.',
    when: [{ has: '-t', operands: 'link...' }],
  },
  install: {
    abbreviates: true,
    options: `${transferOptions} -d|--directory -m|--mode= -o|--owner= -g|--group=`,
    keeps,
    operands: 'copy... target',
    when: [
      { has: '-d', operands: 'mkdir...' },
      { has: '-t', operands: 'copy...' },
    ],
  },
  ditto: { operands: 'copy... target', recursive: true },
  rename: { options: '-n|--no-act|--dry-run', operands: 'text write...', keeps: true, dryRun: '-n' },
  touch: { options: '-d|--date= -r|--reference= -t= -c|--no-create', operands: 'write...', keeps: true },
  truncate: { options: '-s|--size= -r|--reference=', operands: 'write...' },
  fallocate: { options: '-l|--length= -o|--offset=', operands: 'write' },
  'tee sponge': { options: '-a|--append', operands: 'write...', keeps: '-a' },
  mktemp: { options: '-d|--directory -p= --tmpdir=? -t --suffix=' },
  chmod: {
    options: '-R|--recursive --reference=',
    operands: 'text metadata...',
    recursive: '-R',
    // In `chmod -x file` the mode looks like an option.
    when: [{ has: '-r -w -x --reference', operands: 'metadata...' }],
  },
  'chown chgrp chflags': { options: '-R|--recursive --reference=', operands: 'text metadata...', recursive: '-R' },
  chattr: {
    options: '-R',
    operands: 'text metadata...',
    recursive: '-R',
    when: [{ has: '-i -a', operands: 'metadata...' }],
  },
  setfacl: { options: '-R|--recursive -m|--modify= -x|--remove=', operands: 'metadata...', recursive: '-R' },
  'find gfind': { singleDash: true, special: 'find' },
  'fd fdfind': {
    options: `-x|--exec|-X|--exec-batch=command -e|--extension= -t|--type= -E|--exclude= -d|--max-depth= -S|--size=
      -g|--glob -H|--hidden -u|--unrestricted -F|--fixed-strings -p|--full-path --changed-within= --changed-before= --base-directory=cwd`,
    special: 'fd',
  },
  ls: { options: '-l -d|--directory -a|--all -I|--ignore=' },
  realpath: { options: '-s|--no-symlinks --relative-to=' },
  'readlink greadlink': { options: '-f|-e|-m|--canonicalize' },
};
