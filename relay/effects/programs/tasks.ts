import type { Programs } from './row.ts';

/** Task runners. What their tasks do is read from their files, by ../tasks/. */
export const tasks: Programs = {
  'make gmake gnumake': {
    abbreviates: true,
    help: '--help -h',
    options: `-C|--directory=cwd -f|--file|--makefile= -I|--include-dir= -E|--eval= -j|--jobs=? -l|--load-average=?
      -o|--old-file|--assume-old= -W|--what-if|--new-file|--assume-new= -O|--output-sync=? -v|--version -q|--question
      -n|--dry-run|--just-print|--recon -t|--touch -e|--environment-overrides -s|--silent|--quiet -k|--keep-going
      -B|--always-make -i|--ignore-errors -w|--print-directory --no-print-directory`,
    dryRun: '-v',
  },
  just: {
    optionsFirst: true,
    help: '--help -h',
    options: `-f|--justfile= -d|--working-directory= --set== --shell= --shell-arg= --color= --dotenv-filename=
      -E|--dotenv-path= -c|--command=command -n|--dry-run -l|--list -s|--show= -e|--edit -V|--version --completions=`,
    dryRun: '-n -l -s -e -V --summary --dump --fmt --init --variables --groups --completions --man --usage',
  },
};
