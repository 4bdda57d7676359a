import type { Programs } from './row.ts';

/** Shells, their builtins, and interpreters. */
export const shells: Programs = {
  'bash sh zsh dash ash ksh mksh fish': {
    options: '-c -s -n -o= -O= --rcfile= --init-file=',
    language: 'shell',
    operands: 'script text...',
    when: [
      { has: '-c', operands: 'shell text...' },
      { has: '-s', operands: 'text...' },
    ],
    dryRun: '-n --version',
  },
  'csh tcsh nu': { options: '-c|-e=code', language: 'unparsed-shell', operands: 'script', dryRun: '--version' },
  'pwsh pwsh-preview powershell cmd wsl robocopy xcopy findstr taskkill certutil bitsadmin format': {
    singleDash: true,
    special: 'windows',
  },
  'eval source . trap echo': { optionsFirst: true },
  printf: { options: '-v=', optionsFirst: true },
  read: { options: '-r -a= -d= -n= -N= -p= -t= -u= -i=' },
  'mapfile readarray': { options: '-t -d= -n= -s= -u=' },
  'export declare typeset local readonly unset cd pushd pwd': {},
  'python pypy py ipython': {
    options: '-c=code -m=command -W= -X= -V|--version',
    language: 'python',
    operands: 'script text...',
    dryRun: '-V',
    special: 'python',
  },
  'node nodejs tsx ts-node ts-node-esm zx vite-node jiti esno': {
    options: `-e|--eval=code -p|--print -pe=code -r|--require= --import= --loader= --env-file= --input-type= -C|--conditions=
      -c|--check -v|--version --test --run= --tsconfig= -P|--project= --env-file-if-exists= --experimental-loader= --watch-path=`,
    special: 'node',
    language: 'javascript',
    operands: 'script text...',
    when: [{ has: '-p', operands: 'code text...' }],
    dryRun: '-c -v --test',
  },
  deno: {
    options: '-c|--config= --import-map= -A|--allow-all',
    subcommands: {
      run: { language: 'javascript', operands: 'script text...' },
      eval: { language: 'javascript', operands: 'code text...' },
      fmt: { operands: 'edit...', otherwise: '.', dryRun: '--check' },
    },
  },
  perl: {
    options: '-e|-E=code -i=? -M|-m=? -I= -F=? -C=? -x=? -V=? -n -p -a -c -v',
    language: 'perl',
    operands: 'script read...',
    when: [{ has: '-i', operands: 'script edit...' }],
    dryRun: '-c -v -V',
  },
  ruby: {
    options: '-e=code -i=? -r= -I= -F=? -C=cwd -E= -c --version',
    language: 'ruby',
    operands: 'script text...',
    when: [
      { has: '-i', operands: 'script edit...' },
      { has: '-n -p', operands: 'script read...' },
    ],
    dryRun: '-c --version',
  },
  php: {
    options: '-r|-R=code -f=script -d= -c= -S= -l -v',
    language: 'php',
    operands: 'script text...',
    dryRun: '-l -v -S',
  },
  'lua luajit Rscript osascript julia tclsh': { options: '-e=code', language: 'other', operands: 'script text...' },
};
