import type { Programs } from './row.ts';

const searchOptions = `-e|--regexp= -f|--file=read -A|--after-context= -B|--before-context= -C|--context= -m|--max-count=
  -l|--files-with-matches -c|--count -o|--only-matching -q|--quiet|--silent -i|--ignore-case -v|--invert-match`;

/** Programs that show, search and transform text. */
export const text: Programs = {
  'cat tac rev zcat gzcat bzcat xzcat zstdcat zless more most colordiff sdiff diff3 pv': { operands: 'read...' },
  'bat batcat': { options: '-l|--language= -r|--line-range= --style= --theme= --paging=', operands: 'read...' },
  less: { options: '-p|--pattern= -o|--log-file=write', operands: 'read...' },
  'head tail ghead gtail': {
    options: '-n|--lines= -c|--bytes= -f|--follow=? --pid= -s|--sleep-interval=',
    operands: 'read...',
  },
  nl: { options: '-b= -n= -s= -w= -v= -i=', operands: 'read...' },
  'fold fmt pr expand unexpand': { options: '-w|--width=', operands: 'read...' },
  column: { options: '-s|--separator= -c= -o= -N=', operands: 'read...' },
  cut: { options: '-d|--delimiter= -f|--fields= -c|--characters= -b|--bytes=', operands: 'read...' },
  paste: { options: '-d|--delimiters=', operands: 'read...' },
  join: { options: '-t= -1= -2= -j= -o= -a= -e= -v=', operands: 'read read' },
  'comm cmp': { operands: 'read read' },
  diff: {
    options: '-r|--recursive -U= -C= -x|--exclude= -I= -W= -L|--label= --from-file=read --to-file=read',
    operands: 'read...',
    recursive: '-r',
  },
  'sort gsort': {
    abbreviates: true,
    options: '-o|--output=write -k|--key= -t|--field-separator= -S|--buffer-size= -T|--temporary-directory=',
    operands: 'read...',
  },
  shuf: { options: '-o|--output=write -n= -i= -e', operands: 'read', when: [{ has: '-e', operands: 'text...' }] },
  uniq: { options: '-f|--skip-fields= -s|--skip-chars= -w|--check-chars=', operands: 'read write' },
  split: { options: '-l|--lines= -b|--bytes= -n|--number= -a= -C=', operands: 'read write' },
  'od hexdump hd strings': { options: '-n= -t= -A= -N= -j= -e=', operands: 'read...' },
  xxd: { singleDash: true, options: '-l= -s= -c= -g= -o=', operands: 'read write' },
  'base64 base32': { options: '-d|-D|--decode -w|--wrap= -i|--input=read -o|--output=write', operands: 'read' },
  iconv: { options: '-f|--from-code= -t|--to-code= -o|--output=write', operands: 'read...' },
  'dos2unix unix2dos': { options: '-i|--info=?', operands: 'edit...', dryRun: '-i' },
  'grep egrep fgrep ggrep zgrep': {
    abbreviates: true,
    options: `${searchOptions} -r|-R|--recursive -L|--files-without-match -d|--directories= --color|--colour=?
      --include= --exclude= --exclude-dir= --exclude-from= --label= --binary-files=`,
    operands: 'text read...',
    recursive: '-r',
    when: [
      { has: '-e -f', operands: 'read...' },
      { has: '-r', otherwise: '.' },
    ],
    special: 'search',
  },
  'rg ag ack': {
    options: `${searchOptions} -g|--glob|--iglob= -t|--type= -T|--type-not= -r|--replace= -j|--threads= -M|--max-columns=
      -d|--max-depth= -E|--encoding= --color= --sort= --ignore-file= --type-add= --files --files-without-match`,
    operands: 'text read...',
    otherwise: '.',
    recursive: true,
    when: [
      { has: '--files', operands: 'text...' },
      { has: '-e -f', operands: 'read...' },
    ],
    special: 'search',
  },
  'sed gsed': {
    abbreviates: true,
    options: '-i|-I|--in-place=? -e|--expression= -f|--file=read -n|--quiet|--silent -E|-r|--regexp-extended',
    special: 'sed',
  },
  'awk gawk mawk nawk': {
    options: '-F|--field-separator= -v|--assign= -f|--file=read -i|--include= -e|--source=code',
    special: 'awk',
  },
  sd: { options: '-p|--preview -f|--flags= -n=', operands: 'text text edit...', dryRun: '-p' },
  'jq gojq jaq': {
    options: '--arg== --argjson== --slurpfile==read --rawfile==read -f|--from-file --indent= -L= --args --jsonargs',
    operands: 'text read...',
    when: [{ has: '--args --jsonargs', operands: 'text...' }],
  },
  yq: {
    options: '-i|--inplace|--in-place -o|--output-format= -p|--input-format= -I|--indent= --arg==',
    operands: 'text read...',
    when: [{ has: '-i', operands: 'text edit...' }],
    subcommands: {
      'eval e eval-all ea': { operands: 'text read...', when: [{ has: '-i', operands: 'text edit...' }] },
    },
  },
  'json.tool': { options: '--indent=', operands: 'read write' },
  pandoc: { options: '-o|--output=write -f|--from= -t|--to= -V= -M=', operands: 'read...' },
  openssl: { singleDash: true, options: '-in=read -out=write -keyout=write' },
  xclip: { singleDash: true, options: '-selection|-sel= -t|-target=', operands: 'read...' },
  gpg: {
    options: '-o|--output=write -r|--recipient= -c|--symmetric -e|--encrypt --enarmor',
    when: [{ has: '-c -e --enarmor', operands: 'read...' }],
  },
};
