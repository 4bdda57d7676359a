import type { Programs } from './row.ts';

export const archives: Programs = {
  'tar gtar bsdtar': {
    abbreviates: true,
    options: `-c|--create -x|--extract|--get -t|--list -r|--append -u|--update --delete -f|--file= -C|--directory=
      -O|--to-stdout -T|--files-from=read -X|--exclude-from= --exclude= --strip-components= --transform= -b=
      -I|--use-compress-program= --remove-files`,
    special: 'tar',
  },
  zip: {
    options: '-r|--recurse-paths -x|--exclude=+ -i|--include=+ -P=secret',
    operands: 'write read...',
    recursive: '-r',
  },
  unzip: {
    options: '-d= -x= -P=secret -o',
    operands: 'read',
    dryRun: '-l -t -v -Z',
    special: 'unzip',
  },
  'gzip gunzip pigz bzip2 bunzip2 xz unxz zstd unzstd': {
    options: `-c|--stdout|--to-stdout -d|--decompress -k|--keep -t|--test -l|--list -S|--suffix= -T|--threads= -o=write`,
    operands: 'read...',
    special: 'compress',
  },
  '7z 7za 7zz': {
    options: '-o=? -p=?secret',
    subcommands: {
      'a u': { operands: 'write read...', recursive: true },
      'x e': { operands: 'read', special: 'unzip' },
    },
  },
};
